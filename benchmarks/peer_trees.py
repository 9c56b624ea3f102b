"""Fits CatBoost or LightGBM with their defaults, on one thread.

usage: peer_trees.py catboost|lightgbm TRAIN.csv TEST.csv PREDICTIONS.csv

It writes the predictions as `kmlp predict --probabilities` does, and prints the time as JSON.
"""

import json
import sys
import time

try:
    import catboost
    import lightgbm
    import pandas as pd
except ImportError:
    sys.exit(3)


def main() -> None:
    peer, train_file, test_file, predictions_file = sys.argv[1:]
    train, test = (pd.read_csv(file, dtype={"class": str}) for file in (train_file, test_file))
    is_classification = train.columns[-1] == "class"
    targets = train.pop(train.columns[-1])
    test = test[train.columns]
    text = [name for name in train if not pd.api.types.is_numeric_dtype(train[name])]

    if peer == "catboost":
        kind = catboost.CatBoostClassifier if is_classification else catboost.CatBoostRegressor
        model = kind(thread_count=1, cat_features=text, verbose=False, allow_writing_files=False)
    else:
        for name in text:
            train[name] = train[name].astype("category")
            test[name] = (
                test[name].astype("category").cat.set_categories(train[name].cat.categories)
            )
        kind = lightgbm.LGBMClassifier if is_classification else lightgbm.LGBMRegressor
        model = kind(n_jobs=1, verbose=-1)

    start = time.perf_counter()
    model.fit(train, targets)
    seconds = time.perf_counter() - start

    if is_classification:
        names = [f"probability_{label}" for label in model.classes_]
        predictions = pd.DataFrame(model.predict_proba(test), columns=names)
    else:
        predictions = pd.DataFrame({"prediction": model.predict(test)})
    predictions.to_csv(predictions_file, index=False)
    print(json.dumps({"fit": seconds}))


if __name__ == "__main__":
    main()

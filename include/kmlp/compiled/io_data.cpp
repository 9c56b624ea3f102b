// The readers of data files.
#include <kmlp/io/batches.ipp>
#include <kmlp/io/csv.ipp>
#include <kmlp/io/data_file.ipp>
#include <kmlp/io/libsvm_data.ipp>

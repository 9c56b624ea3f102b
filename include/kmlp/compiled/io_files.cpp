// Files, and the format of saved models.
#include <kmlp/io/detail/archive/archive.ipp>
#include <kmlp/io/files.ipp>
#include <kmlp/io/model_file.ipp>

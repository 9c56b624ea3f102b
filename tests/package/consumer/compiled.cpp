#include "probe.hpp"

int main() { return shared_library_works() ? 0 : 1; }

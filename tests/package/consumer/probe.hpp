#pragma once

/// Defined inside the target kmlp::compiled: whether that is optimised, without assertions, and
/// position-independent.
bool library_has_its_flags();

/// Defined in a shared library that links kmlp::compiled.
bool shared_library_works();

#pragma once

/// The library is built in two ways from one source.
///
/// A header `x.hpp` declares, and `x.ipp` beside it defines. In a header-only build, the end of the
/// header includes the definitions. With KMLP_COMPILED, which the target `kmlp::compiled` defines,
/// the files in `compiled/` include them instead, and instantiate the templates among them for
/// `float` and `double`.
///
/// KMLP_INLINE marks each definition in an `.ipp` file that is not a template. These are not worth
/// inlining, and keeping them out of line saves compile time in a header-only build. g++ warns of
/// that attribute on a definition `= default`, so those take KMLP_INLINE_DEFAULTED.
#if defined(KMLP_COMPILED)
#define KMLP_INLINE
#define KMLP_INLINE_DEFAULTED
#else
#define KMLP_INLINE [[gnu::noinline]] inline
#define KMLP_INLINE_DEFAULTED inline
#endif

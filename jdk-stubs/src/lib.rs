//! `libjvm.so`. Everything that it exports is defined in `rjvm`.

use rjvm as _;

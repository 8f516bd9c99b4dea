//! The `rjvm` command.

fn main() {
    rjvm::launch(std::env::args_os().skip(1))
}

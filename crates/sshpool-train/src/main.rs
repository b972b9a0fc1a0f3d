#[global_allocator]
static ALLOCATOR: sshpool_train::Allocator = sshpool_train::Allocator;

fn main() -> std::process::ExitCode {
    sshpool_train::main(sshpool_nn::METHODS)
}

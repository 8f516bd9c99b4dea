//! Times the VM's parts one at a time, on classes of the installed JDK.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rjvm::bench::{Workloads, parse_and_verify};
use rjvm_driver::Jdk;

fn parts(criterion: &mut Criterion) {
    let mut vm = Workloads::boot(&Jdk::find().unwrap().home);

    let mut group = criterion.benchmark_group("parse");
    group.throughput(Throughput::Bytes(vm.class_file_bytes()));
    group.bench_function("trusted", |bencher| bencher.iter(|| vm.parse(true)));
    group.bench_function("checked", |bencher| bencher.iter(|| vm.parse(false)));
    group.finish();

    let mut group = criterion.benchmark_group("methods");
    group.throughput(Throughput::Elements(vm.method_count()));
    group.bench_function("translate", |bencher| bencher.iter(|| vm.translate()));
    group.sample_size(10).bench_function("compile", |bencher| bencher.iter(|| vm.compile()));
    group.finish();

    const COUNT: u64 = 10_000;
    let mut group = criterion.benchmark_group("allocate");
    group.throughput(Throughput::Elements(COUNT));
    for length in [16, 1024] {
        group.bench_function(format!("byte[{length}]"), |bencher| bencher.iter(|| vm.allocate(COUNT, length)));
    }
    group.finish();
}

/// Compiles an interface of `methods` methods with a field each, and `blocks` guarded loops in every method.
fn generate(jdk: &Jdk, methods: usize, blocks: usize) -> &'static [u8] {
    let block = "try { for (int i = 0; i < n; i++) n = i > 3 ? n - f0 : m0(i); } finally { n++; }".repeat(blocks);
    let members: String =
        (0..methods).map(|i| format!("int f{i} = {i}; static int m{i}(int n) {{ {block} return n; }}")).collect();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Generated.java");
    std::fs::write(&source, format!("interface Generated {{ {members} }}")).unwrap();
    assert!(jdk.command(jdk.tool("javac")).arg(&source).status().unwrap().success());
    std::fs::read(source.with_extension("class")).unwrap().leak()
}

/// Throughput stays level if the cost is linear in a class's size.
fn scaling(criterion: &mut Criterion) {
    let jdk = Jdk::find().unwrap();
    let mut group = criterion.benchmark_group("parse and verify");
    for factor in [1, 10, 100] {
        for (name, methods, blocks) in [("more methods", 20 * factor, 2), ("longer methods", 2, 4 * factor)] {
            let bytes = generate(&jdk, methods, blocks);
            group.throughput(Throughput::Bytes(bytes.len() as u64));
            group.bench_function(BenchmarkId::new(name, factor), |bencher| bencher.iter(|| parse_and_verify(bytes)));
        }
    }
    group.finish();
}

criterion_group!(benches, parts, scaling);
criterion_main!(benches);

//! Times the VM's parts one at a time, on classes of the installed JDK.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rjvm::bench::Workloads;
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
    group.finish();

    const COUNT: u64 = 10_000;
    let mut group = criterion.benchmark_group("allocate");
    group.throughput(Throughput::Elements(COUNT));
    for length in [16, 1024] {
        group.bench_function(format!("byte[{length}]"), |bencher| bencher.iter(|| vm.allocate(COUNT, length)));
    }
    group.finish();
}

criterion_group!(benches, parts);
criterion_main!(benches);

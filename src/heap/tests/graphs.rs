//! Random programs that build and change graphs, checked against a model in which nothing moves or dies.

use std::collections::HashMap;
use std::num::NonZeroU64;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::isolated;
use super::world::{Form, NODE_FIELDS, World, id_of};
use crate::heap::{self, Config, Depth, FieldOffset, Ref, header};

const ROOTS: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Step {
    Make {
        root: usize,
        form: Form,
    },
    Store {
        holder: usize,
        slot: u32,
        value: usize,
    },
    /// Loads a slot that has been stored to.
    Load {
        holder: usize,
        choice: usize,
        root: usize,
    },
    Pin(usize),
    Unpin,
    Collect(Depth),
    /// Takes steps of the concurrent cycle, which is started first if need be.
    Advance(usize),
}

/// The arguments are the weights of full collections and of concurrent steps, where a store has 40.
fn steps(full: u32, advance: u32) -> impl Strategy<Value = Vec<Step>> {
    // Lengths on both sides of a card, of a run of slots, of a large object and of a region.
    let length = || prop_oneof![8 => 0..40u32, 3 => 100..600u32, 1 => 30_000..140_000u32];
    let form = prop_oneof![
        Just(Form::Node),
        Just(Form::Wide),
        length().prop_map(Form::Objects),
        length().prop_map(Form::Bytes)
    ];
    let step = prop_oneof![
        20 => (0..ROOTS, form).prop_map(|(root, form)| Step::Make { root, form }),
        40 => (0..ROOTS, any::<u32>(), 0..ROOTS).prop_map(|(holder, slot, value)| Step::Store { holder, slot, value }),
        10 => (0..ROOTS, 0..99usize, 0..ROOTS).prop_map(|(holder, choice, root)| Step::Load { holder, choice, root }),
        1 => (0..ROOTS).prop_map(Step::Pin),
        1 => Just(Step::Unpin),
        5 => Just(Step::Collect(Depth::Young)),
        full => prop_oneof![Just(Depth::Full), Just(Depth::Packing)].prop_map(Step::Collect),
        advance => (1..6usize).prop_map(Step::Advance),
    ];
    prop::collection::vec(step, 0..400)
}

struct Object {
    form: Form,
    /// The offset and target of each slot that has been stored to.
    slots: Vec<(FieldOffset, Option<u32>)>,
}

/// An object's identity hash is its index in `objects`. The world's last root holds the pinned object.
#[derive(Default)]
struct Model {
    objects: Vec<Object>,
    roots: [Option<u32>; ROOTS],
    pinned_at: usize,
}

fn slot_of(form: Form, choice: u32) -> Option<FieldOffset> {
    match form {
        Form::Node => Some(NODE_FIELDS[choice as usize % 3]),
        Form::Wide => Some(FieldOffset([8, 1020][choice as usize % 2])),
        Form::Objects(length @ 1..) => Some(FieldOffset(header::ARRAY_DATA + 4 * (choice % length))),
        _ => None,
    }
}

impl Model {
    /// None if the step does not apply to what the roots hold.
    fn perform(&mut self, world: &World, step: Step) -> Option<()> {
        match step {
            Step::Make { root, form } => {
                let id = self.objects.len() as u32;
                let object = world.make(form, id);
                if let Form::Bytes(length) = form {
                    object.set_elements(0, &vec![id as u8; length as usize]);
                }
                self.objects.push(Object { form, slots: Vec::new() });
                self.roots[root] = Some(id);
                world.set_root(root, Some(object));
            }
            Step::Store { holder, slot, value } => {
                let object = &mut self.objects[self.roots[holder]? as usize];
                let offset = slot_of(object.form, slot)?;
                object.slots.retain(|&(other, _)| other != offset);
                object.slots.push((offset, self.roots[value]));
                world.root(holder)?.set_reference_at(offset, world.root(value));
            }
            Step::Load { holder, choice, root } => {
                let slots = &self.objects[self.roots[holder]? as usize].slots;
                let (offset, target) = slots[choice.checked_rem(slots.len())?];
                self.roots[root] = target;
                world.set_root(root, world.root(holder)?.reference_at(offset));
            }
            Step::Pin(root) => {
                self.perform(world, Step::Unpin);
                heap::pin(world.root(root)?);
                world.set_root(ROOTS, world.root(root));
                self.pinned_at = world.roots[ROOTS].get();
            }
            Step::Unpin => {
                heap::unpin(world.root(ROOTS)?);
                world.set_root(ROOTS, None);
                self.pinned_at = 0;
            }
            Step::Collect(depth) => {
                world.collect(depth);
                self.compare(world);
            }
            Step::Advance(count) => {
                for _ in 0..count {
                    if !world.advance() {
                        heap::request_cycle(heap::Cause::Explicit);
                    }
                }
                self.compare(world);
            }
        }
        Some(())
    }

    fn compare(&self, world: &World) {
        assert_eq!(world.roots[ROOTS].get(), self.pinned_at, "a pinned object moved");
        let mut seen = HashMap::<u32, Ref<'_>>::new();
        let mut pending = Vec::from_iter((0..ROOTS).map(|root| (world.root(root), self.roots[root])));
        while let Some((actual, expected)) = pending.pop() {
            assert_eq!(actual.map(id_of), expected);
            let Some((actual, id)) = actual.zip(expected) else { continue };
            if let Some(earlier) = seen.insert(id, actual) {
                assert_eq!(earlier, actual, "an object was copied twice");
                continue;
            }
            let Object { form, slots } = &self.objects[id as usize];
            if let Form::Bytes(length) = *form {
                assert!(actual.elements::<u8>() == vec![id as u8; length as usize]);
            }
            pending.extend(slots.iter().map(|&(offset, target)| (actual.reference_at(offset), target)));
        }
    }
}

fn run_programs(config: Config, cases: u32, steps: impl Strategy<Value = Vec<Step>>) {
    let world = World::new(config, ROOTS + 1);
    let settings =
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    // A failure leaves the heap damaged, so a shorter program would prove nothing.
    let mut runner = TestRunner::new(ProptestConfig { max_shrink_iters: 0, ..settings });
    let run = |steps: Vec<Step>| {
        let mut model = Model::default();
        (0..ROOTS).for_each(|root| world.set_root(root, None));
        for step in steps.into_iter().chain([Step::Collect(Depth::Young), Step::Unpin]) {
            model.perform(&world, step);
        }
        Ok(())
    };
    runner.run(&steps, run).unwrap();
}

#[test]
fn graphs_survive_in_a_roomy_heap() {
    isolated(|| run_programs(Config { max_size: Some(256 << 20), ..Config::default() }, 100, steps(2, 0)));
}

#[test]
fn graphs_survive_in_a_tight_heap() {
    isolated(|| run_programs(Config { max_size: Some(8 << 20), ..Config::default() }, 100, steps(2, 10)));
}

#[test]
fn graphs_pass_the_checker_with_freed_memory_poisoned() {
    isolated(|| {
        run_programs(
            Config { max_size: Some(64 << 20), gc_every: Some(NonZeroU64::MAX), ..Config::default() },
            40,
            steps(2, 0),
        )
    });
}

fn run_beside_cycles(heap_size: usize, cases: u32, full: u32) {
    let tuning = heap::Tuning { stresses_cycles: true, ..Default::default() };
    run_programs(Config { max_size: Some(heap_size), tuning, ..Config::default() }, cases, steps(full, 60));
    assert!(heap::statistics().cycle_pauses.count > 20, "too few markings have ended");
}

#[test]
fn graphs_change_safely_during_marking_and_evacuation() {
    isolated(|| {
        run_beside_cycles(64 << 20, 100, 0);
        assert!(heap::statistics().cycles.count > 20);
    });
}

#[test]
fn a_full_collection_may_come_at_any_point_of_a_cycle() {
    isolated(|| run_beside_cycles(64 << 20, 60, 1));
}

#[test]
fn graphs_survive_where_objects_are_aligned_coarsely() {
    isolated(|| {
        run_programs(Config { max_size: Some(100 << 30), ..Config::default() }, 10, steps(2, 10));
        assert_eq!(heap::alignment(), 32);
    });
}

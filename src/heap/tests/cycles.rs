//! What a concurrent cycle does with references, cells and sparse regions, and what the program sees meanwhile.

use super::isolated;
use super::scenarios::take_pending;
use super::world::{Form, NODE_FIELDS, World, id_of};
use crate::heap::ReferenceStrength::{Final, Phantom, Weak};
use crate::heap::{self, Cause, Depth, Ref, RootCell, Shape, Strength, WeakSet};

fn referent(world: &World, root: usize) -> Option<u32> {
    world.root(root).unwrap().reference_at(Shape::REFERENT).map(id_of)
}

/// Puts old references of three strengths in the first roots. They have one referent, which nothing else reaches.
fn make_references(world: &World) {
    world.set_root(3, Some(world.make(Form::Node, 9)));
    for (root, strength) in [Weak, Final, Phantom].into_iter().enumerate() {
        world.set_root(root, Some(world.make(Form::Reference(strength), root as u32)));
        world.root(root).unwrap().set_reference_at(Shape::REFERENT, world.root(3));
    }
    world.collect(Depth::Full);
    world.set_root(3, None);
}

#[test]
fn references_seem_cleared_from_the_remark_on_and_are_enqueued_later() {
    isolated(|| {
        let world = World::with_heap_of(64, 4);
        make_references(&world);
        world.mark_concurrently();
        assert_eq!(([0, 1, 2].map(|root| referent(&world, root)), take_pending()), ([None, Some(9), Some(9)], vec![]));
        // It has been cleared by the collector first, so this must not keep it from being enqueued.
        world.root(0).unwrap().clear_referent();
        world.finish_cycle();
        assert_eq!(
            ([0, 1, 2].map(|root| referent(&world, root)), take_pending()),
            ([None, Some(9), Some(9)], vec![0, 1])
        );
        // The finalizer has run.
        world.root(1).unwrap().clear_referent();
        world.mark_concurrently();
        assert_eq!(referent(&world, 2), None);
        world.collect(Depth::Full);
        assert_eq!(take_pending(), [2]);
    });
}

#[test]
fn a_referent_that_the_program_takes_during_the_marking_stays() {
    isolated(|| {
        let world = World::with_heap_of(64, 5);
        world.set_root(4, Some(world.make(Form::Node, 4)));
        make_references(&world);
        heap::request_cycle(Cause::Explicit);
        world.advance();
        while !heap::cycle_needs_pause() {
            world.advance();
        }
        // The holder has been scanned by now.
        world.root(4).unwrap().set_reference_at(NODE_FIELDS[0], world.root(0).unwrap().reference_at(Shape::REFERENT));
        world.finish_cycle();
        assert_eq!((referent(&world, 0), take_pending()), (Some(9), vec![]));
    });
}

#[test]
fn cells_and_the_weak_set_lose_only_what_is_dead_at_the_remark() {
    isolated(|| {
        let world = World::with_heap_of(64, 4);
        (0..4).for_each(|root| world.set_root(root, Some(world.make(Form::Node, root as u32))));
        world.collect(Depth::Full);
        let cells = [(0, Strength::Owned), (1, Strength::Weak), (2, Strength::Weak)]
            .map(|(root, strength)| RootCell::new(world.root(root), strength));
        WeakSet::interned().insert(3, world.root(3).unwrap());
        (0..4).for_each(|root| world.set_root(root, None));
        heap::request_cycle(Cause::Explicit);
        world.advance();
        while !heap::cycle_needs_pause() {
            world.advance();
        }
        let revived = RootCell::new(Some(Ref::at(cells[2].load())), Strength::Strong);
        while !heap::access::is_clearing() {
            world.advance();
        }
        // SAFETY: the result is only tested.
        assert!(unsafe { WeakSet::interned().find(3, |_| true) }.is_none());
        world.finish_cycle();
        assert_eq!(cells.each_ref().map(RootCell::load), [0, 0, revived.load()]);
        assert_eq!(id_of(Ref::at(revived.load())), 2);
    });
}

const COUNT: usize = 32_000;

/// Fills 32 MB of the old generation with arrays, and drops those whose index `is_dropped` picks.
fn make_sparse(world: &World, is_dropped: impl Fn(usize) -> bool) {
    world.set_root(0, Some(world.make(Form::Objects(COUNT as u32), 0)));
    for index in 0..COUNT {
        let array = world.make(Form::Bytes(1000), index as u32);
        world.root(0).unwrap().set_element(index, Some(array));
    }
    world.collect(Depth::Full);
    (0..COUNT).filter(|&index| is_dropped(index)).for_each(|index| world.root(0).unwrap().set_element(index, None));
}

fn assert_intact(world: &World) {
    assert!((0..COUNT).all(|index| world.root(0).unwrap().element(index).is_none_or(|it| id_of(it) == index as u32)));
}

fn old_megabytes() -> usize {
    heap::statistics().old_generation().size >> 20
}

#[test]
fn sparse_regions_are_evacuated() {
    isolated(|| {
        let world = World::with_heap_of(128, 1);
        make_sparse(&world, |index| index % 8 != 0);
        world.mark_concurrently();
        world.finish_cycle();
        assert_intact(&world);
        assert!(old_megabytes() <= 5, "{} MB are left", old_megabytes());
    });
}

#[test]
fn promotion_fills_holes_before_it_takes_regions() {
    isolated(|| {
        let world = World::with_heap_of(128, 1);
        make_sparse(&world, |index| index % 8 == 0);
        let before = old_megabytes();
        world.mark_concurrently();
        world.finish_cycle();
        for index in (0..COUNT).step_by(8) {
            let array = world.make(Form::Bytes(1000), index as u32);
            world.root(0).unwrap().set_element(index, Some(array));
        }
        (0..8).for_each(|_| _ = world.collect(Depth::Young));
        assert_intact(&world);
        assert_eq!(heap::statistics().young_used, 0);
        // The new arrays have 4 MB. A few find no hole, as the collector's threads take holes by the region.
        assert!(old_megabytes() <= before + 1, "{before} MB have become {}", old_megabytes());
    });
}

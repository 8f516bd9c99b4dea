//! The calling convention, and every kind of call: of Java methods, of the slow-path stub, and of leaf functions.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

use super::homes::Set;
use super::{Lowering, Symbol, TRUSTED, scalar_type};
use crate::arch::stubs::{REGISTER_ARGUMENTS, SAVES_REGISTERS};
use crate::class;
use crate::code::Kind;
use crate::code::compiled::{Request, Slot};
use crate::jit::ir::{Block, Callee, Op, RuntimeCall, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::Method;
use crate::thread::ThreadState;

const ARGUMENTS: usize = offset_of!(ThreadState, arguments);

/// The two pass arguments alike. In the second, a call preserves no register.
pub const JAVA_CONVENTION: CallConv = if SAVES_REGISTERS { CallConv::Tail } else { CallConv::Winch };

pub fn signature(
    convention: CallConv,
    parameters: impl Iterator<Item = clif::Type>,
    result: Option<clif::Type>,
) -> clif::Signature {
    let (params, returns) = (parameters.map(AbiParam::new).collect(), result.into_iter().map(AbiParam::new).collect());
    clif::Signature { params, returns, call_conv: convention }
}

/// The type in which a value is passed and returned. The bits above it are not defined.
pub fn passed_type(kind: Kind) -> clif::Type {
    scalar_type(kind).as_int()
}

enum Target {
    Address(clif::Value),
    SlowPath,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn take_arguments(&mut self) {
        let (graph, entry) = (self.graph, self.blocks[0]);
        self.b.append_block_params_for_function_params(entry);
        let passed = self.b.block_params(entry)[1..].to_vec();
        for &value in &graph[Block::ENTRY].nodes {
            let ty = graph[value].kind.map_or(types::I64, scalar_type);
            let input = match graph[value].op {
                Op::Parameter(index) => match passed.get(usize::from(index)) {
                    Some(&bits) => self.reinterpret(bits, ty),
                    None => self.load_thread(ty, ARGUMENTS + usize::from(index) * 8),
                },
                Op::LoopInput(register) => self.b.ins().load(ty, TRUSTED, passed[0], i32::from(register.0) * 8),
                _ => continue,
            };
            self.define(value, input);
        }
    }

    fn stack_limit(&mut self) -> clif::Value {
        self.load_thread(types::I64, offset_of!(ThreadState, stack_limit))
    }

    pub(super) fn import(&mut self, signature: clif::Signature) -> clif::SigRef {
        *self.signatures.entry(signature).or_insert_with_key(|signature| self.b.import_signature(signature.clone()))
    }

    /// The slow-path stub. It preserves every register, but a call that can land in this frame must not rely on that.
    fn stub(&mut self, lands: bool) -> clif::FuncRef {
        if let Some(stub) = self.stubs[usize::from(lands)] {
            return stub;
        }
        let signature =
            self.import(signature(if lands { JAVA_CONVENTION } else { CallConv::PreserveAll }, [].into_iter(), None));
        let name = self.name(Symbol::SlowPath);
        let stub = self.b.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false });
        *self.stubs[usize::from(lands)].insert(stub)
    }

    /// Emits a call whose source location is the number of its site.
    fn site_call(
        &mut self,
        site: u32,
        target: Target,
        arguments: &[clif::Value],
        result: Option<clif::Type>,
        landing: Option<clif::Block>,
    ) -> Option<clif::Value> {
        let (stub, signature) = match target {
            Target::SlowPath => {
                let stub = self.stub(landing.is_some());
                (Some(stub), self.b.func.dfg.ext_funcs[stub].signature)
            }
            Target::Address(_) => {
                (None, self.import(signature(JAVA_CONVENTION, arguments.iter().map(|&it| self.type_of(it)), result)))
            }
        };
        let continuation = landing.map(|landing| {
            let next = self.next_block();
            let returned: SmallVec<[BlockArg; 1]> = result.iter().map(|_| BlockArg::TryCallRet(0)).collect();
            let dfg = &mut self.b.func.dfg;
            let (normal, thrown) = (dfg.block_call(next, &returned), dfg.block_call(landing, &[]));
            let table = clif::ExceptionTableData::new(signature, normal, [clif::ExceptionTableItem::Default(thrown)]);
            (next, dfg.exception_tables.push(table))
        });
        self.b.set_srcloc(clif::SourceLoc::new(site));
        let call = match (target, stub, continuation) {
            (Target::Address(address), _, None) => self.b.ins().call_indirect(signature, address, arguments),
            (Target::Address(address), _, Some((_, table))) => {
                self.b.ins().try_call_indirect(address, arguments, table)
            }
            (_, stub, None) => self.b.ins().call(stub?, arguments),
            (_, stub, Some((_, table))) => self.b.ins().try_call(stub?, arguments, table),
        };
        self.b.set_srcloc(clif::SourceLoc::default());
        let Some((next, _)) = continuation else { return self.b.inst_results(call).first().copied() };
        let returned = result.map(|ty| self.b.append_block_param(next, ty));
        self.continue_in(next);
        returned
    }

    /// Calls the stub for the node `value`, from a cold block. The `live` references are in the frame during the call,
    /// and reloaded after.
    pub(super) fn preserving_call(&mut self, value: Value, live: &Set, request: Request<'c>) {
        let slots: SmallVec<[Slot; 8]> = live.iter().map(|number| self.spill(self.homes.values[number])).collect();
        let site = self.add_site(value, request, &slots);
        self.site_call(site, Target::SlowPath, &[], None, None);
        self.reach_departure(value);
        for (number, slot) in live.iter().zip(slots) {
            if self.homes.slots[number].is_none() || self.loaded.contains(number) {
                let address = self.load_slot(slot, Kind::Reference);
                self.b.def_var(self.variables[number].expect("a reference has a variable"), address);
            }
        }
    }

    /// The slow path of the safepoint `value`.
    pub(super) fn slow_path(&mut self, value: Value, request: Request<'c>) {
        self.young = None;
        self.preserving_call(value, &self.homes.live_across[&value].clone(), request);
    }

    /// Emits a call that preserves no register. Afterwards each live value is reloaded from its home on first use.
    fn homing_call(
        &mut self,
        value: Value,
        request: Request<'c>,
        target: Target,
        arguments: &[clif::Value],
        landing: Option<clif::Block>,
    ) -> Option<clif::Value> {
        let homes: SmallVec<[Slot; 8]> =
            self.homes.live_across[&value].iter().filter_map(|it| self.homes.slots[it]).collect();
        let site = self.add_site(value, request, &homes);
        let result = self.graph[value].kind.filter(|_| matches!(target, Target::Address(_))).map(passed_type);
        (self.loaded, self.young) = (Set::default(), None);
        self.widened.clear();
        self.site_call(site, target, arguments, result, landing)
    }

    /// Puts values at the start of the thread's argument buffer.
    pub(super) fn pass_operands(&mut self, operands: &[Value]) {
        for (position, &operand) in operands.iter().enumerate() {
            let operand = self.get(operand);
            self.store_thread(operand, ARGUMENTS + position * 8);
        }
    }

    pub(super) fn runtime_call(
        &mut self,
        value: Value,
        call: RuntimeCall,
        landing: Option<clif::Block>,
    ) -> Option<clif::Value> {
        let request = match call {
            RuntimeCall::Perform => Request::Perform,
            RuntimeCall::Link => Request::Link,
            RuntimeCall::Raise(fault) => Request::Raise(fault),
            RuntimeCall::Throw => Request::Throw,
        };
        self.pass_operands(&self.graph[value].arguments);
        self.homing_call(value, request, Target::SlowPath, &[], landing);
        self.reach_departure(value);
        self.graph[value].kind.map(|kind| self.load_thread(scalar_type(kind), offset_of!(ThreadState, result)))
    }

    fn entry_of(&mut self, method: clif::Value) -> clif::Value {
        self.b.ins().load(types::I64, TRUSTED, method, offset_of!(class::Method, code.entry) as i32)
    }

    /// The method that a class selects and its entry. If the first probe misses, the runtime is left to select.
    fn probe_itable(&mut self, class: clif::Value, resolved: Method<'c>) -> [clif::Value; 2] {
        let (word, resolved) = (
            self.b.ins().load(types::I64, TRUSTED, class, offset_of!(class::Class, itable) as i32),
            self.address(Symbol::Method(resolved)),
        );
        // The low half of the hash, which is all that the table's mask covers.
        let hash = self.b.ins().uload16(types::I64, TRUSTED, resolved, offset_of!(class::Method, hash) as i32);
        let (table, index) = (self.b.ins().ushr_imm_u(word, 16), self.b.ins().band(word, hash));
        let distance = self.b.ins().ishl_imm_u(index, 3);
        let address = self.b.ins().iadd(table, distance);
        let pair = self.b.ins().load(types::I64, TRUSTED, address, 0);
        let (key, done) = (self.b.ins().ireduce(types::I32, pair), self.b.create_block());
        let wanted = self.b.ins().ireduce(types::I32, resolved);
        let is_hit = self.b.ins().icmp(IntCC::Equal, key, wanted);
        self.unless(is_hit, &[], |this, _| {
            let missed = [this.b.ins().iadd_imm_s(resolved, 1).into(), this.address(Symbol::InterpreterEntry).into()];
            this.b.ins().jump(done, &missed);
        });
        let selected = self.b.ins().ushr_imm_u(pair, 32);
        let entry = self.entry_of(selected);
        self.b.ins().jump(done, &[selected.into(), entry.into()]);
        let found = [(); 2].map(|()| self.b.append_block_param(done, types::I64));
        self.continue_in(done);
        found
    }

    pub(super) fn java_call(
        &mut self,
        value: Value,
        callee: Callee<'c>,
        landing: Option<clif::Block>,
    ) -> Option<clif::Value> {
        let node = &self.graph[value];
        let target = self.pointer(node.arguments[0]);
        let [method, entry] = match callee {
            Callee::Method => [target, self.entry_of(target)],
            Callee::Interface(resolved) => self.probe_itable(target, resolved),
        };
        let mut arguments = SmallVec::<[clif::Value; 6]>::from_elem(method, 1);
        for (position, &argument) in node.arguments[1..].iter().enumerate() {
            let bits = self.get_bits(argument);
            if position < REGISTER_ARGUMENTS {
                arguments.push(bits);
            } else {
                self.store_thread(bits, ARGUMENTS + position * 8);
            }
        }
        let result = self.homing_call(value, Request::Call, Target::Address(entry), &arguments, landing)?;
        Some(self.reinterpret(result, scalar_type(node.kind?)))
    }

    pub(super) fn leaf_call(&mut self, leaf: Leaf, arguments: &[clif::Value], result: clif::Type) -> clif::Value {
        let takes_integers = arguments.iter().all(|&argument| self.type_of(argument).is_int()) && result.is_int();
        if self.is_cold() && takes_integers && arguments.len() <= REGISTER_ARGUMENTS {
            return self.cold_leaf_call(leaf, arguments, result);
        }
        let all: SmallVec<[clif::Value; 6]> = [self.thread()].into_iter().chain(arguments.iter().copied()).collect();
        let signature = self.import(signature(CallConv::SystemV, all.iter().map(|&it| self.type_of(it)), Some(result)));
        let address = self.address(Symbol::Leaf(leaf));
        let call = self.b.ins().call_indirect(signature, address, &all);
        self.b.inst_results(call)[0]
    }

    /// Calls through a stub that preserves every register. A plain call would have the register allocator keep values
    /// out of most registers in the hot code around it too.
    fn cold_leaf_call(&mut self, leaf: Leaf, arguments: &[clif::Value], result: clif::Type) -> clif::Value {
        for (position, &argument) in arguments.iter().enumerate() {
            let is_word = self.type_of(argument) == types::I64;
            let word = if is_word { argument } else { self.b.ins().uextend(types::I64, argument) };
            self.store_thread(word, ARGUMENTS + position * 8);
        }
        let function = self.address(Symbol::Leaf(leaf));
        self.store_thread(function, ARGUMENTS + REGISTER_ARGUMENTS * 8);
        let signature = self.import(signature(CallConv::PreserveAll, [].into_iter(), None));
        let name = self.name(Symbol::ColdLeaf);
        let stub = self.b.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false });
        self.b.ins().call(stub, &[]);
        self.load_thread(result, offset_of!(ThreadState, result))
    }

    /// Counts down in the thread. The result is zero if the count had run out.
    fn count_down(&mut self) -> clif::Value {
        let before = self.load_thread(types::I32, offset_of!(ThreadState, sample_countdown));
        let after = self.b.ins().iadd_imm_s(before, -1);
        self.store_thread(after, offset_of!(ThreadState, sample_countdown));
        before
    }

    /// Makes the request when the count runs out. It is no safepoint.
    fn sample(&mut self, value: Value, request: Request<'c>) {
        let before = self.count_down();
        self.unless(before, &[], |this, rejoin| {
            this.pass_operands(&this.graph[value].arguments);
            this.preserving_call(value, &Set::default(), request);
            this.b.ins().jump(rejoin, &[]);
        });
    }

    pub(super) fn thread_operation(&mut self, value: Value) -> Option<clif::Value> {
        let node = &self.graph[value];
        let (is_done, request) = match node.op {
            Op::Enter => {
                let (pointer, limit) = (self.b.ins().get_stack_pointer(types::I64), self.stack_limit());
                (self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, pointer, limit), Request::Enter)
            }
            Op::Poll => {
                let limit = self.stack_limit();
                (self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, limit, 0), Request::Poll)
            }
            Op::Sample(path, resolved) => {
                self.sample(value, Request::Sample(path, resolved.into()));
                return None;
            }
            _ => {
                let (exception, none) =
                    (self.load_thread(types::I64, ThreadState::EXCEPTION_OFFSET), self.b.ins().iconst(types::I64, 0));
                self.store_thread(none, ThreadState::EXCEPTION_OFFSET);
                return Some(exception);
            }
        };
        let is_done = if self.graph.is_draft {
            let count = self.count_down();
            let has_time = self.b.ins().icmp_imm_s(IntCC::NotEqual, count, 0);
            self.b.ins().band(is_done, has_time)
        } else {
            is_done
        };
        self.unless(is_done, &[], |this, rejoin| {
            this.slow_path(value, request);
            this.b.ins().jump(rejoin, &[]);
        });
        None
    }
}

//! `Module`, and the packages of `BootLoader`.

use crate::class::{self, Audience, Module, ModuleDefinition, string};
use crate::jdk::fields::java_fields;
use crate::jdk::objects;
use crate::jni::jvm_exports;
use crate::thread::{Exception, Handle, Result, Thread};

jvm_exports! {
    JVM_DefineModule => define,
    JVM_AddReadsModule => add_reads,
    JVM_AddModuleExports => export_to,
    JVM_AddModuleExportsToAll => |thread: &mut Thread, from, package| export(thread, from, package, Audience::All),
    JVM_AddModuleExportsToAllUnnamed =>
        |thread: &mut Thread, from, package| export(thread, from, package, Audience::AllUnnamed),
    JVM_SetBootLoaderUnnamedModule =>
        |thread: &mut Thread, module: Handle| class::set_boot_unnamed_module(thread, thread.get(module)),
    JVM_GetSystemPackage => system_package_location,
    JVM_GetSystemPackages => system_packages,
}

java_fields!("java/lang/Module" { NAME = "name" });

fn define(
    thread: &mut Thread,
    module: Handle,
    is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> Result<()> {
    let name = NAME.get_ref(thread.get(module)).map(string::to_string);
    let name = name.ok_or_else(|| thread.throw(Exception::IllegalArgumentException, "Module name cannot be null"))?;
    let [version, location] = [version, location].map(|text| thread.get_nullable(text).map(string::to_string));
    Module::define(thread, module, ModuleDefinition { name, is_open, version, location }, packages)
}

fn defined(thread: &mut Thread, module: Handle) -> Result<&'static Module> {
    Module::of(thread.get(module))
        .ok_or_else(|| thread.throw(Exception::IllegalArgumentException, "module is not defined"))
}

/// Null stands for every unnamed module.
fn add_reads(thread: &mut Thread, from: Handle, to: Option<Handle>) -> Result<()> {
    let audience = to.map_or(Ok(Audience::AllUnnamed), |to| defined(thread, to).map(Audience::One))?;
    defined(thread, from).map(|from| from.add_reads(audience))
}

fn export(thread: &mut Thread, from: Handle, package: Handle, audience: Audience) -> Result<()> {
    let package = string::to_mutf8(thread.get(package));
    Module::add_exports(thread, from, &package, audience)
}

fn export_to(thread: &mut Thread, from: Handle, package: Handle, to: Handle) -> Result<()> {
    let to = defined(thread, to)?;
    export(thread, from, package, Audience::One(to))
}

fn system_package_location(thread: &mut Thread, package: Handle) -> Result<Option<Handle>> {
    let location = class::system_package_location(&string::to_mutf8(thread.get(package)));
    location.map(|location| string::new(thread, location)).transpose()
}

fn system_packages(thread: &mut Thread) -> Result<Handle> {
    objects::array_of(thread, class::well_known().string, class::system_packages(), string::from_mutf8)
}

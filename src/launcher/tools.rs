//! The JDK's tools. In a folder that `--make-home` has made, each tool is a link to `java`, which tells them apart by
//! the name under which it was started.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::wildcards;
use crate::locale;

/// Each command with its main class. Those that only work with HotSpot or a debugger are left out.
const TOOLS: &[(&str, &str)] = &[
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main"),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    ("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"),
    ("jmap", "jdk.jcmd/sun.tools.jmap.JMap"),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    ("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main"),
    ("jps", "jdk.jcmd/sun.tools.jps.Jps"),
    ("jrunscript", "java.scripting/com.sun.tools.script.shell.Main"),
    ("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider"),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack"),
    ("jstat", "jdk.jcmd/sun.tools.jstat.Jstat"),
    ("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

/// These run the user's plug-ins, which may need any module.
const WITH_PLUG_INS: &[&str] = &["javac", "javadoc", "jlink", "jrunscript"];

#[derive(Clone, Copy)]
pub struct Tool {
    name: &'static str,
    main_class: &'static str,
}

impl Tool {
    pub fn named(name: &OsStr) -> Option<Tool> {
        TOOLS.iter().find(|(known, _)| name == *known).map(|&(name, main_class)| Tool { name, main_class })
    }

    /// The arguments with which `java` runs this tool. Those that start with `-J` are for the VM.
    pub fn java_arguments(self, arguments: Vec<OsString>, class_path_variable: Option<OsString>) -> Vec<OsString> {
        let expand = |path: &OsStr| wildcards::expand(&locale::decode(path));
        let (mut for_vm, mut for_tool) = (Vec::<OsString>::new(), Vec::<OsString>::new());
        for_vm.extend(class_path_variable.map(|path| locale::encode(&format!("-Denv.class.path={}", expand(&path)))));
        for_vm.extend(WITH_PLUG_INS.contains(&self.name).then(|| "--add-modules=ALL-DEFAULT".into()));
        for argument in arguments {
            let follows = |name: &&str| for_tool.last().is_some_and(|last| last == *name);
            if let Some(option) = argument.as_bytes().strip_prefix(b"-J") {
                for_vm.push(OsStr::from_bytes(option).into());
            } else if let Some(path) = argument.as_bytes().strip_prefix(b"--class-path=") {
                for_tool.push(locale::encode(&format!("--class-path={}", expand(OsStr::from_bytes(path)))));
            } else if ["-cp", "-classpath", "--class-path"].iter().any(follows) {
                for_tool.push(locale::encode(&expand(&argument)));
            } else {
                for_tool.push(argument);
            }
        }
        [for_vm, vec!["--module".into(), self.main_class.into()], for_tool].concat()
    }
}

//! Entry points that exist only so that the JDK's libraries can be loaded. Each throws an error that names it.

use super::jvm_exports;
use crate::thread::{Exception, Result, Thread};

fn refuse(thread: &mut Thread, symbol: &str) -> Result<usize> {
    Err(thread.throw(Exception::UnsatisfiedLinkError, format!("rjvm does not support {symbol}")))
}

macro_rules! unsupported {
    ($($symbol:ident)*) => {
        jvm_exports! { $($symbol [no_env] => |thread: &mut Thread| refuse(thread, stringify!($symbol)),)* }
    };
}

// `libverify` reads classes through these. The VM has its own verifier, and never calls that library.
unsupported! {
    JVM_FindClassFromClass JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassFieldsCount
    JVM_GetClassMethodsCount JVM_GetClassNameUTF JVM_GetFieldIxModifiers JVM_GetMethodIxArgsSize
    JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes
    JVM_GetMethodIxExceptionTableEntry JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount
    JVM_GetMethodIxLocalsCount JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF JVM_IsConstructorIx JVM_IsSameClassPackage JVM_IsVMGeneratedMethodIx JVM_ReleaseUTF
}

// The class library calls these only when it is told that HotSpot's archive is in use.
unsupported! { JVM_LogLambdaFormInvoker JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving }

// The VM binds the native methods that would call these.
unsupported! {
    JVM_DoPrivileged JVM_ExpandStackFrameInfo JVM_SetStackWalkContinuation JVM_TakeVirtualThreadListToUnblock
    JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd JVM_VirtualThreadHideFrames JVM_VirtualThreadMount
    JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
}

// Only JDK 20 has these, and calls them only if the VM asks it to.
unsupported! {
    JVM_VirtualThreadMountBegin JVM_VirtualThreadMountEnd JVM_VirtualThreadUnmountBegin JVM_VirtualThreadUnmountEnd
}

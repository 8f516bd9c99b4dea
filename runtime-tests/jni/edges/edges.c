/* The native half of Edges.java. */
#include <jni.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Edges_##name(JNIEnv *env, jclass self __VA_OPT__(,) __VA_ARGS__)

/* Always deletes the older of two references, and calls through a native method that has references of its own. */
NATIVE(jobject, relay, jobject item, jint rounds) {
  jmethodID next = JNI(GetStaticMethodID, self, "next", "(Ljava/lang/Object;)Ljava/lang/Object;");
  while (rounds-- > 0) {
    jobject newer = JNI(CallStaticObjectMethod, self, next, item);
    JNI(DeleteLocalRef, item);
    item = newer;
  }
  return item;
}

NATIVE(jobject, leaveFramesPushed, jobject item) {
  JNI(PushLocalFrame, 4);
  JNI(DeleteLocalRef, JNI(NewLocalRef, item));
  JNI(PushLocalFrame, 4);
  JNI(NewByteArray, 10000);
  return JNI(NewLocalRef, item);
}

NATIVE(jboolean, truthy, jint value) { return (jboolean) value; }

NATIVE(void, cleanUpAfterThrowing, jintArray array) {
  jint *elements = JNI(GetIntArrayElements, array, NULL);
  JNI(MonitorEnter, array);
  JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalStateException"), NULL);
  elements[0] = 7;
  JNI(ReleaseIntArrayElements, array, elements, 0);
  JNI(MonitorExit, array);
}

NATIVE(jint, registerMissing) {
  JNINativeMethod method = {"next", "(Ljava/lang/Object;)Ljava/lang/Object;", Java_Edges_truthy};
  return JNI(RegisterNatives, self, &method, 1);
}

NATIVE(jint, detachWithFrames) {
  JavaVM *vm;
  JNI(GetJavaVM, &vm);
  return (*vm)->DetachCurrentThread(vm);
}

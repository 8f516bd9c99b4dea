// Embeds the library that the first argument names. With a second argument, Java ends the process.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static JavaVM *vm;
static jclass guest;

static jint twice(JNIEnv *env, jclass class, jint n) { return 2 * n; }

static void on_java_exit(jint status) { printf("exit hook: %d\n", status); }

static void describe(JNIEnv *env) {
    jmethodID method = (*env)->GetStaticMethodID(env, guest, "describe", "()Ljava/lang/String;");
    jstring text = (*env)->CallStaticObjectMethod(env, guest, method);
    const char *bytes = (*env)->GetStringUTFChars(env, text, NULL);
    puts(bytes);
    (*env)->ReleaseStringUTFChars(env, text, bytes);
}

static void *visit(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "visitor", NULL};
    printf("attach: %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, &arguments));
    describe(env);
    printf("detach: %d\n", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

static void count_vms(void *library) {
    jint (*created)(JavaVM **, jsize, jsize *) = dlsym(library, "JNI_GetCreatedJavaVMs");
    JavaVM *found = NULL;
    jsize count = -1;
    created(&found, 1, &count);
    printf("VMs: %d, ours: %d\n", count, found && found == vm);
}

int main(int count, char **words) {
    setbuf(stdout, NULL);
    void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) return fputs(dlerror(), stderr), 1;
    jint (*create)(JavaVM **, JNIEnv **, JavaVMInitArgs *) = dlsym(library, "JNI_CreateJavaVM");
    JavaVMOption options[] = {
        {"-Djava.class.path=."}, {"-Dgreeting=two words"}, {"-Xmx32m"}, {"--add-opens=java.base/java.lang=ALL-UNNAMED"},
        {"exit", on_java_exit},
    };
    JavaVMInitArgs arguments = {JNI_VERSION_1_1, 5, options, JNI_FALSE};
    JNIEnv *env, *other_env;
    JavaVM *other;

    count_vms(library);
    printf("too old a version: %d\n", create(&vm, &env, &arguments));
    arguments.version = JNI_VERSION_1_8;
    jint status = create(&vm, &env, &arguments);
    printf("create: %d\n", status);
    if (status != JNI_OK) return 1;
    count_vms(library);

    guest = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Guest"));
    (*env)->RegisterNatives(env, guest, &(JNINativeMethod){"twice", "(I)I", twice}, 1);
    describe(env);
    jmethodID work = (*env)->GetStaticMethodID(env, guest, "work", "(I)J");
    printf("work: %ld\n", (long)(*env)->CallStaticLongMethod(env, guest, work, 300000));
    (*env)->CallStaticIntMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "recurse", "(I)I"), 0);
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    printf("overflow: %d\n", (*env)->IsInstanceOf(env, thrown, (*env)->FindClass(env, "java/lang/StackOverflowError")));
    pthread_t visitor;
    pthread_create(&visitor, NULL, visit, NULL);
    pthread_join(visitor, NULL);

    if (count > 2) {
        jclass system = (*env)->FindClass(env, "java/lang/System");
        (*env)->CallStaticVoidMethod(env, system, (*env)->GetStaticMethodID(env, system, "exit", "(I)V"), 7);
    }
    printf("a second VM: %d\n", create(&other, &other_env, &arguments));
    (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "linger", "()V"));
    printf("destroy: %d\n", (*vm)->DestroyJavaVM(vm));
    count_vms(library);
    printf("attach afterwards: %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, NULL));
    return 0;
}

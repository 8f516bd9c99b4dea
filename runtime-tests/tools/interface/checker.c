#include <jvmti.h>
#include <stdio.h>
#include <string.h>

#define CALL(function, ...) (*ti)->function(ti, ##__VA_ARGS__)
#define SHOW(function, ...) printf(#function "(" #__VA_ARGS__ "): %d\n", CALL(function, ##__VA_ARGS__))

static jvmtiEnv *ti;
static jmethodID remembered;
static _Atomic int is_freed, has_seen_hot, has_seen_string, greetings;

JNIEXPORT void JNICALL Java_Checked_passBadArguments(JNIEnv *jni, jclass self, jclass primitive) {
    jobject text = (*jni)->NewStringUTF(jni, "no class, and no thread");
    jmethodID own = (*jni)->GetStaticMethodID(jni, self, "passBadArguments", "(Ljava/lang/Class;)V");
    jvmtiFrameInfo frame;
    jint number;
    jlong tag;
    char *name;
    SHOW(GetClassSignature, text, &name, NULL);
    SHOW(GetClassSignature, NULL, &name, NULL);
    SHOW(GetClassStatus, self, NULL);
    SHOW(GetMethodName, NULL, &name, NULL, NULL);
    SHOW(GetMaxLocals, own, &number);
    SHOW(GetFieldName, self, NULL, &name, NULL, NULL);
    SHOW(GetFieldName, primitive, (*jni)->GetStaticFieldID(jni, self, "sink", "I"), &name, NULL, NULL);
    SHOW(GetThreadState, text, &number);
    CALL(GetThreadState, NULL, &number);
    printf("own state %x, first classes seen %d\n", number, has_seen_string);
    SHOW(GetStackTrace, NULL, 100, 1, &frame, &number);
    SHOW(GetStackTrace, NULL, 0, -1, &frame, &number);
    SHOW(GetFrameLocation, NULL, 100, &frame.method, &frame.location);
    SHOW(GetTag, NULL, &tag);
    SHOW(SetBreakpoint, own, 0);
    SHOW(AddCapabilities, &(jvmtiCapabilities) {.can_generate_single_step_events = 1});
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, 1000, NULL);
    SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_METHOD_ENTRY, NULL);
    SHOW(SetSystemProperty, "java.class.path", "late");
    SHOW(GetSystemProperty, "absent", &name);
    SHOW(RawMonitorEnter, NULL);
    SHOW(Allocate, -1, (unsigned char **) &name);
    SHOW(GetErrorName, JVMTI_ERROR_INVALID_METHODID, &name);
    puts(name);
}

/* Counts the references by their kinds, and sums the numbers in the objects. */
static int references[JVMTI_HEAP_REFERENCE_OTHER + 1], sum;

static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
        jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length, void *data) {
    references[kind] += kind == JVMTI_HEAP_REFERENCE_FIELD ? info->field.index : 1;
    return kind == JVMTI_HEAP_REFERENCE_FIELD ? JVMTI_VISIT_OBJECTS : 0;
}

static jint JNICALL on_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag,
        jvalue value, jvmtiPrimitiveType type, void *data) {
    sum += value.i;
    return 0;
}

static jint JNICALL on_array(jlong class_tag, jlong size, jlong *tag, jint count, jvmtiPrimitiveType type, const void *elements, void *data) {
    for (int i = 0; i < count; i++) sum += 100 * ((const jbyte *) elements)[i];
    return 0;
}

JNIEXPORT void JNICALL Java_Checked_walkFrom(JNIEnv *jni, jclass self, jobject start) {
    jvmtiHeapCallbacks callbacks = {
        .heap_reference_callback = on_reference, .primitive_field_callback = on_field, .array_primitive_value_callback = on_array};
    SHOW(FollowReferences, 0, NULL, start, &callbacks, NULL);
    printf("classes %d, indices of fields %d, numbers %d\n", references[JVMTI_HEAP_REFERENCE_CLASS], references[JVMTI_HEAP_REFERENCE_FIELD], sum);
}

static void JNICALL on_free(jvmtiEnv *env, jlong tag) { is_freed = tag == 77; }

JNIEXPORT void JNICALL Java_Checked_tagForFreeing(JNIEnv *jni, jclass self, jobject object) { CALL(SetTag, object, 77); }

JNIEXPORT jboolean JNICALL Java_Checked_hasBeenFreed(JNIEnv *jni, jclass self) { return is_freed; }

JNIEXPORT void JNICALL Java_Checked_rememberMethod(JNIEnv *jni, jclass self, jclass type) {
    remembered = (*jni)->GetStaticMethodID(jni, type, "text", "()Ljava/lang/String;");
}

JNIEXPORT jint JNICALL Java_Checked_askForRememberedMethod(JNIEnv *jni, jclass self) {
    jint modifiers;
    return CALL(GetMethodModifiers, remembered, &modifiers);
}

/* Gives the greeting another first letter each time that its file passes. */
static void JNICALL on_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader, const char *name, jobject domain,
        jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (name && !strcmp(name, "java/lang/String")) has_seen_string = 1;
    if (!name || strcmp(name, "Checked$Greeting")) return;
    CALL(Allocate, *new_length = length, new_bytes);
    memcpy(*new_bytes, bytes, length);
    for (int i = 0; i + 5 <= length; i++) {
        if (!memcmp(bytes + i, "Hello", 5)) (*new_bytes)[i] = 'B' + greetings++;
    }
}

JNIEXPORT jint JNICALL Java_Checked_retransform(JNIEnv *jni, jclass self, jclass type) { return CALL(RetransformClasses, 1, &type); }

JNIEXPORT jint JNICALL Java_Checked_redefine(JNIEnv *jni, jclass self, jclass type, jbyteArray file) {
    jbyte *bytes = (*jni)->GetByteArrayElements(jni, file, NULL);
    jint error = CALL(RedefineClasses, 1, &(jvmtiClassDefinition) {type, (*jni)->GetArrayLength(jni, file), (unsigned char *) bytes});
    (*jni)->ReleaseByteArrayElements(jni, file, bytes, JNI_ABORT);
    return error;
}

static void JNICALL on_code(jvmtiEnv *env, jmethodID method, jint size, const void *address, jint map_length,
        const jvmtiAddrLocationMap *map, const void *info) {
    char *name;
    if (!CALL(GetMethodName, method, &name, NULL, NULL) && !strcmp(name, "hot") && size > 0 && address) has_seen_hot = 1;
}

JNIEXPORT jboolean JNICALL Java_Checked_hasSeenCodeOfHot(JNIEnv *jni, jclass self) { return has_seen_hot; }

JNIEXPORT jint JNICALL Java_Checked_waitInRawMonitor(JNIEnv *jni, jclass self) {
    jrawMonitorID monitor;
    CALL(CreateRawMonitor, "test", &monitor);
    SHOW(RawMonitorNotify, monitor);
    CALL(RawMonitorEnter, monitor);
    jint error = CALL(RawMonitorWait, monitor, 0);
    SHOW(RawMonitorExit, monitor);
    return error;
}

static jclass _Atomic counted;
static _Atomic int allocations;

static void JNICALL on_allocation(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    allocations += (*jni)->IsSameObject(jni, type, counted);
}

JNIEXPORT jint JNICALL Java_Checked_countNativeAllocations(JNIEnv *jni, jclass self, jclass type) {
    counted = (*jni)->NewGlobalRef(jni, type);
    CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_OBJECT_ALLOC, NULL);
    return allocations;
}

static _Atomic int samples;

static void JNICALL on_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    samples += (*jni)->IsSameObject(jni, type, counted);
}

JNIEXPORT jint JNICALL Java_Checked_sampleEverything(JNIEnv *jni, jclass self) {
    CALL(SetHeapSamplingInterval, 0);
    CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
    return samples;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_1_2)) return JNI_ERR;
    jvmtiCapabilities wanted = {
        .can_tag_objects = 1, .can_generate_object_free_events = 1, .can_redefine_classes = 1,
        .can_retransform_classes = 1, .can_generate_compiled_method_load_events = 1, .can_generate_vm_object_alloc_events = 1,
        .can_generate_all_class_hook_events = 1, .can_generate_early_class_hook_events = 1,
        .can_generate_sampled_object_alloc_events = 1};
    jvmtiEventCallbacks callbacks = {
        .ObjectFree = on_free, .ClassFileLoadHook = on_file, .CompiledMethodLoad = on_code, .VMObjectAlloc = on_allocation,
        .SampledObjectAlloc = on_sample};
    jvmtiEvent events[] = {JVMTI_EVENT_OBJECT_FREE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_COMPILED_METHOD_LOAD};
    jint count;
    jthread *threads;
    SHOW(GetAllThreads, &count, &threads);
    CALL(AddCapabilities, &wanted);
    CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
    for (int i = 0; i < 3; i++) CALL(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    if (!strcmp(options, "refuse")) return 9;
    jvmtiCapabilities possible;
    jvmtiPhase phase;
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_1_2) || CALL(GetPhase, &phase) || CALL(GetPotentialCapabilities, &possible)) return JNI_ERR;
    printf("attached with %s in phase %d: tags %d, steps %d\n", options, phase, possible.can_tag_objects, possible.can_generate_single_step_events);
    fflush(stdout);
    return JNI_OK;
}

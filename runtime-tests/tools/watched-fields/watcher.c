#include <jvmti.h>
#include <stdio.h>

#define CALL(function, ...) (*ti)->function(ti, ##__VA_ARGS__)

static jvmtiEnv *ti;
static jfieldID count;

static void JNICALL on_access(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, jlocation location, jclass holder,
        jobject object, jfieldID field) {
    char *method_name, *field_name;
    CALL(GetMethodName, method, &method_name, NULL, NULL);
    CALL(GetFieldName, holder, field, &field_name, NULL, NULL);
    printf("%s at %d uses %s of %s\n", method_name, (int) location, field_name, object ? "an object" : "its class");
}

static void JNICALL on_modification(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, jlocation location, jclass holder,
        jobject object, jfieldID field, char type, jvalue value) {
    on_access(env, jni, thread, method, location, holder, object, field);
    printf("  and writes %c %ld\n", type, type == 'J' ? (long) value.j : value.i);
}

JNIEXPORT void JNICALL Java_Watched_watch(JNIEnv *jni, jobject self, jboolean is_on) {
    jclass type = (*jni)->GetObjectClass(jni, self);
    jfieldID total = (*jni)->GetStaticFieldID(jni, type, "total", "J");
    count = (*jni)->GetFieldID(jni, type, "count", "I");
    if (is_on) {
        CALL(SetFieldAccessWatch, type, count);
        CALL(SetFieldModificationWatch, type, count);
        CALL(SetFieldModificationWatch, type, total);
        printf("a second time: %d\n", CALL(SetFieldAccessWatch, type, count));
    } else {
        CALL(ClearFieldAccessWatch, type, count);
        CALL(ClearFieldModificationWatch, type, count);
        CALL(ClearFieldModificationWatch, type, total);
        printf("a second time: %d\n", CALL(ClearFieldAccessWatch, type, count));
    }
}

JNIEXPORT void JNICALL Java_Watched_doubleCount(JNIEnv *jni, jobject self) {
    (*jni)->SetIntField(jni, self, count, 2 * (*jni)->GetIntField(jni, self, count));
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if ((*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_1_2)) return JNI_ERR;
    jvmtiCapabilities wanted = {.can_generate_field_access_events = 1, .can_generate_field_modification_events = 1};
    jvmtiEventCallbacks callbacks = {.FieldAccess = on_access, .FieldModification = on_modification};
    return CALL(AddCapabilities, &wanted) || CALL(SetEventCallbacks, &callbacks, sizeof callbacks)
        || CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_FIELD_ACCESS, NULL)
        || CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_FIELD_MODIFICATION, NULL);
}

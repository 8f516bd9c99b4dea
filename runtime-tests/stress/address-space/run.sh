# Under a limit on address space the VM starts, and a thread too many is an OutOfMemoryError that can be survived.
ulimit -v 4000000
MALLOC_ARENA_MAX=2 "$JAVA" -Xmx64m -cp "$CP" Limited | grep '^result'

# JNA calls the C library through proxies and registered natives, with structures, varargs, errno and callbacks.
# packages: libjna-java
# cp: jna.jar
# timeout: 120
"$JAVA" -cp "$CP" Libc

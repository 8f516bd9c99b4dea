# Derby, which compiles each query to a class of its own, under concurrent updates and after a restart.
# packages: libderby-java
# cp: derby.jar
# timeout: 240
"$JAVA" -cp "$CP" Stock fill
"$JAVA" -cp "$CP" Stock report

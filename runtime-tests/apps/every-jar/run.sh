# Every class in the jars that the applications' packages have installed gets the same verdict from both verifiers.
# packages: ant ecj groovy jython junit5 libclojure-java libh2-java libjackson2-databind-java libmockito-java librhino-java
# timeout: 900
find "$JARS" -type f -name '*.jar' | sort > jars
"$JAVA" -cp "$CLASSES" LinkAll jars

# AspectJ's agent weaves advice into a class as it loads.
# packages: libaspectj-java
# cp: aspectjweaver.jar
# javac: --release 8
# timeout: 120
mkdir META-INF
echo '<aspectj><aspects><aspect name="Woven$Memo"/></aspects></aspectj>' > META-INF/aop.xml
"$JAVA" --add-opens java.base/java.lang=ALL-UNNAMED -javaagent:"$JARS/aspectjweaver.jar" -cp "$CP:." Woven

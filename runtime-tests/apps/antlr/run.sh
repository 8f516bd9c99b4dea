# ANTLR generates a parser from a grammar with left recursion, and interprets the grammar on a long input.
# packages: antlr4
# cp: antlr4.jar antlr4-runtime.jar antlr3-runtime.jar stringtemplate4.jar treelayout.jar
# timeout: 120
cp "$HERE/Sums.g4" .
"$JAVA" -cp "$CP" org.antlr.v4.Tool -visitor Sums.g4
sha256sum Sums*.java
"$JAVA" -cp "$CP" Interpret

# A debugger reads and changes frames that are compiled, leaves them early, stops at their exceptions and swaps their code.
# sources: common/Session.java
# jdk: 11-
# modes: default
# timeout: 120
"$JAVA" -cp "$CP" Inspector "$JAVA" "$CLASSES"

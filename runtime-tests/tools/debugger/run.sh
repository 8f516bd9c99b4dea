# What an IDE does through JDI, to a program whose methods were hot before the debugger asked for anything.
# modes: default
# timeout: 120
"$JAVA" -cp "$CP" Debugger "$JAVA" "$CP"

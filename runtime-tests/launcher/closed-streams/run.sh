# With standard streams closed, what the program prints does not end up in a file that it has opened.
"$JAVA" -cp "$CLASSES" Closed <&- >&-
cat own.txt
"$JAVA" -cp "$CLASSES" Closed >&- 2>&-
cat own.txt

# What an IDE does beyond breakpoints: filtered steps, frames dropped through method handles, and swaps that delete methods.
# sources: common/Session.java
# jdk: 11-
# modes: default
# timeout: 120
"$JAVA" -cp "$CP" Ide "$JAVA" "$CLASSES"

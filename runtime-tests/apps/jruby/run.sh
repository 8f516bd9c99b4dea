# JRuby runs one script twice: interpreted until it is hot, and compiled up front with invokedynamic everywhere.
# packages: jruby
# timeout: 300
home=/usr/share/jruby
ruby() {
  "$JAVA" --add-opens java.base/sun.nio.ch=ALL-UNNAMED --add-opens java.base/java.io=ALL-UNNAMED \
    -Djruby.home=$home -Djffi.boot.library.path=$home/lib/jni -cp "$home/lib/*" org.jruby.Main --disable-gems "$@"
}
ruby "$HERE/ledger.rb"
JAVA_TOOL_OPTIONS=-Djruby.compile.invokedynamic=true ruby -X+C "$HERE/ledger.rb"

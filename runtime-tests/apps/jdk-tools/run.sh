# The JDK's own tools compile, package, analyse, document and sign a module, and JShell evaluates against it.
# timeout: 240
tool() { "$JAVA" -Djava.util.prefs.userRoot=. -m "$@"; }
tool jdk.compiler/com.sun.tools.javac.Main -d classes --module-source-path "$HERE/src" -m demo
tool jdk.jartool/sun.tools.jar.Main --create --file demo.jar --date 2020-01-01T00:00:00Z -C classes/demo .
sha256sum demo.jar
tool jdk.jdeps/com.sun.tools.javap.Main -p -c -cp demo.jar demo.Words | sha256sum
tool jdk.jdeps/com.sun.tools.jdeps.Main -s demo.jar
tool jdk.javadoc/jdk.javadoc.internal.tool.Main -quiet -notimestamp -d api --module-source-path "$HERE/src" --module demo
sha256sum api/demo/demo/Words.html

cp demo.jar signed.jar
store=(-keystore keys.p12 -storepass example)
tool java.base/sun.security.tools.keytool.Main -genkeypair -keyalg EC -alias demo -dname CN=demo "${store[@]}"
tool jdk.jartool/sun.security.tools.jarsigner.Main "${store[@]}" signed.jar demo | sed -n 1p
tool jdk.jartool/sun.security.tools.jarsigner.Main -verify signed.jar | grep verified

tool jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider -s --execution local --class-path demo.jar - <<'SNIPPETS'
record Pair(String word, long count) {}
demo.Words.count("a b a").forEach((word, count) -> System.out.println(new Pair(word, count)));
SNIPPETS

# How each release words the error for a member that a class has lost, or a native method that nothing implements.
# jdk: 8-
cat > Main.java <<'END'
class Library { static String[] names; static int size(long[] a, String b) { return 0; } }
public class Main {
    static native void absent(int a);
    public static void main(String[] args) {
        try { System.out.println(Library.names); } catch (LinkageError e) { System.out.println(e); }
        try { Library.size(null, null); } catch (LinkageError e) { System.out.println(e); }
        try { absent(1); } catch (LinkageError e) { System.out.println(e); }
    }
}
END
echo 'class Library {}' > Library.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Main.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Library.java
"$JAVA" -cp . Main

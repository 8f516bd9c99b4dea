//! Made homes, and both ways of installing. Each test is a shell script, with what it must print.

use std::time::Duration;

use rjvm_driver::{Jdk, rjvm_under_test, run_with_limit};

/// Runs `script` in an empty folder, where `$RJVM` is the executable, `$ROOT` the repository and `$FIXTURES` the folder
/// of that name.
#[track_caller]
fn expect(script: &str, lines: &[&str]) {
    const ROOT: &str = env!("CARGO_MANIFEST_DIR");
    let folder = tempfile::tempdir().unwrap();
    let mut command = Jdk::find().unwrap().command("bash");
    command.args(["-euo", "pipefail", "-c", script]).current_dir(&folder);
    command.env("RJVM", rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap()).env("ROOT", ROOT);
    command.env("FIXTURES", format!("{ROOT}/runtime-tests/installing/fixtures"));
    let outcome = run_with_limit(&mut command, Duration::from_secs(3600)).unwrap();
    let output = String::from_utf8_lossy(&outcome.stdout);
    assert!(outcome.status.is_some_and(|status| status.success()), "{output}{}", outcome.stderr);
    assert_eq!(output.lines().collect::<Vec<_>>(), lines, "{}", outcome.stderr);
}

#[test]
fn a_home_runs_its_tools_and_forks_on_rjvm() {
    let script = r#"
        cp "$RJVM" original
        ./original --make-home 'my hôme'
        rm original
        export JAVA_HOME=absent PATH="$PWD/my hôme/bin:$PATH"
        find -L 'my hôme/lib' -name libjvm.so
        javac -d classes "$FIXTURES/Probe.java"
        mkdir lib links
        jar --create --file lib/probe.jar --main-class Probe -C classes .
        java -jar lib/probe.jar fork
        ln -s "../my hôme/bin/javap" links
        links/javap -cp 'lib/*' Probe | grep main
        CLASSPATH='lib/*' JDK_JAVA_OPTIONS=-nonsense javap Probe | grep main
        jar -J-XshowSettings:properties --version 2>&1 | grep -F java.vm.name"#;
    let main = "  public static void main(java.lang.String[]) throws java.lang.Exception;";
    expect(
        script,
        &[
            "rjvm 64-Bit Server VM for OpenJDK in my hôme",
            "rjvm 64-Bit Server VM for OpenJDK in my hôme",
            main,
            main,
            "    java.vm.name = rjvm 64-Bit Server VM for OpenJDK",
        ],
    );
}

#[test]
fn a_home_overwrites_nothing() {
    let script = r#"
        mkdir full
        touch full/kept
        "$RJVM" --make-home full 2>&1 || ls full
        "$RJVM" --jlink --make-home other 2>&1 || ls
        "$RJVM" --make-home linked --jlink --add-modules absent 2>&1 | tail -n 1 || ls"#;
    let lines = [
        "Error: cannot make a home in full: it is not empty",
        "kept",
        "Error: --jlink must follow `--make-home FOLDER`",
        "full",
        "Error: cannot make a home in linked: jlink failed (exit status: 1)",
        "full",
    ];
    expect(script, &lines);
}

/// The home must have no link that leads out of it, and must work after it has been moved.
fn check_linked_home(jlink_options: &str) {
    let script = format!(
        r#"
        cp "$RJVM" rjvm
        ./rjvm --make-home made --jlink {jlink_options}
        mv made moved
        find moved -lname '/*' -o -name libjvm.so
        "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$FIXTURES/Probe.java"
        env -i moved/bin/java -Xverify:all Probe fork
        readlink moved/bin/keytool"#
    );
    expect(
        &script,
        &["rjvm 64-Bit Server VM for OpenJDK in moved", "rjvm 64-Bit Server VM for OpenJDK in moved", "java"],
    );
}

#[test]
fn a_self_contained_home_may_be_compressed() {
    check_linked_home("--add-modules java.base --compress=2");
}

/// Run it on JDK 25 too, with one whose `jlink` works. That asks the VM for `libzip` before the VM has started.
#[test]
fn the_options_of_an_image_come_before_all_others() {
    let script = r#"
        "$JAVA_HOME/bin/jlink" --add-modules java.base --compress=2 --output image \
            --add-options='-Dfirst=image -Dsecond=image -Dthird=image -XX:+IgnoreUnrecognizedVMOptions -XX:+EnableJVMCIProduct'
        echo -Dthird=pipe | JAVA_TOOL_OPTIONS=-Dsecond=variable \
            "$RJVM" --java-home image @/dev/stdin -Xunknown -Djava.vm.name=x -XshowSettings:properties -version 2>&1 |
            grep -oE '(first|second|third) = .*|^Picked up|^Warning|JVMCI.*'"#;
    expect(script, &["Picked up", "Warning", "first = image", "second = variable", "third = pipe"]);
}

#[test]
#[ignore = "long"]
fn a_self_contained_home_may_share_strings() {
    check_linked_home("--add-modules java.base --compress=1");
}

#[test]
#[ignore = "long"]
fn a_self_contained_home_has_every_module_by_default() {
    let script = r#"
        "$RJVM" --make-home whole --jlink
        whole/bin/javac -d . "$FIXTURES/Probe.java"
        whole/bin/java Probe 2>&1"#;
    expect(script, &["rjvm 64-Bit Server VM for OpenJDK in whole"]);
}

#[test]
#[ignore = "long, and needs the packages of apps/maven"]
fn maven_forks_its_tests_on_rjvm() {
    let script = r#"
        "$RJVM" --make-home home
        cp -r "$ROOT/runtime-tests/apps/maven/project/." .
        cp "$FIXTURES/ForkTest.java" src/test/java/demo
        cp -rs /usr/share/maven-repo repository
        JAVA_HOME=$PWD/home mvn --batch-mode --offline -Dmaven.repo.local=repository -DforkCount=1 package > log ||
            { cat log; exit 1; }
        grep -oE '\w*forked .*|BUILD.*' log"#;
    expect(script, &["forked rjvm 64-Bit Server VM for OpenJDK", "BUILD SUCCESS"]);
}

#[test]
#[ignore = "long, and needs the packages of apps/ant"]
fn ant_forks_on_rjvm() {
    let script = r#"
        "$RJVM" --make-home home
        cp "$FIXTURES/build.xml" "$FIXTURES/Probe.java" .
        JAVA_HOME=$PWD/home ant -emacs | grep -E 'rjvm|BUILD'"#;
    expect(
        script,
        &[
            "Ant runs on rjvm 64-Bit Server VM for OpenJDK",
            "rjvm 64-Bit Server VM for OpenJDK in home",
            "BUILD SUCCESSFUL",
        ],
    );
}

/// Leaves a jar in `elsewhere`, and goes there.
const PACK_PROBE: &str = r#"
    mkdir elsewhere
    cd elsewhere
    "$JAVA_HOME/bin/javac" -d . "$FIXTURES/Probe.java"
    "$JAVA_HOME/bin/jar" --create --file probe.jar --main-class Probe Probe.class"#;

#[test]
#[ignore = "builds the last commit"]
fn the_readme_installs_from_a_git_url() {
    let script = format!(
        r#"
        git clone --quiet "$ROOT" checkout
        URL=file://$PWD/checkout CARGO_INSTALL_ROOT=$PWD/installed \
            bash -c "$(sed -n '/^cargo install/,/[^\\]$/p' checkout/README.md)"
        rm -rf checkout
        "$ROOT/scripts/check-dispatch" installed/bin/rjvm >&2
        {PACK_PROBE}
        ../installed/bin/rjvm -jar probe.jar | cut -d ' ' -f 1"#
    );
    expect(&script, &["rjvm"]);
}

#[test]
#[ignore = "builds the last commit"]
fn the_release_archive_needs_no_checkout() {
    let script = format!(
        r#"
        git clone --quiet "$ROOT" checkout
        tar --extract --file "$(checkout/scripts/release)"
        rm -rf checkout
        {PACK_PROBE}
        ../rjvm-*/rjvm -jar probe.jar | cut -d ' ' -f 1
        ../rjvm-*/rjvm --make-home home
        "$JAVA_HOME/bin/java" -XXaltjvm="$PWD/home/lib/server" -jar probe.jar"#
    );
    expect(&script, &["rjvm", "rjvm 64-Bit Server VM for OpenJDK in home"]);
}

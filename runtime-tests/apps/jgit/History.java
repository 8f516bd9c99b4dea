import java.io.File;
import java.nio.file.*;
import java.util.*;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.lib.*;

public class History {
    static final Random random = new Random(3);

    static ObjectId edit(Git git, String name, int commits) throws Exception {
        List<String> lines = new ArrayList<>(Collections.nCopies(500, "empty"));
        ObjectId head = null;
        for (int n = 0; n < commits; n++) {
            for (int change = 0; change < 9; change++) lines.set(random.nextInt(500), "line " + random.nextLong());
            Files.write(Path.of("origin", name), lines);
            git.add().addFilepattern(name).call();
            var person = new PersonIdent("Ada", "ada@example.org", 1_000_000_000_000L + n * 1000, 0);
            head = git.commit().setAuthor(person).setCommitter(person).setMessage(name + n).call().copy();
        }
        return head;
    }

    public static void main(String[] args) throws Exception {
        try (Git git = Git.init().setDirectory(new File("origin")).call()) {
            edit(git, "first", 60);
            git.branchCreate().setName("side").call();
            ObjectId main = edit(git, "second", 60);
            git.checkout().setName("side").call();
            System.out.println(main.name() + " " + edit(git, "third", 60).name());
            System.out.println(git.merge().include(main).call().getMergeStatus());
            System.out.println(git.gc().call().get("numberOfPackedObjects"));
        }
        try (Git git = Git.cloneRepository().setURI(new File("origin").getAbsolutePath()).setDirectory(new File("copy")).call()) {
            var blame = git.blame().setFilePath("second").call();
            for (int line = 0; line < 500; line += 50) System.out.println(blame.getSourceCommit(line).name());
        }
    }
}

import java.io.File;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;

public class Coverage {
    public static void main(String[] args) throws Exception {
        var run = new ExecFileLoader();
        run.load(new File("jacoco.exec"));
        new Analyzer(run.getExecutionDataStore(), coverage -> {
            if (coverage.getName().matches(".*/(Parser|TokenStream|IRFactory|Codegen)")) {
                ICounter branches = coverage.getBranchCounter();
                System.out.println(coverage.getName() + " " + branches.getCoveredCount() + " of " + branches.getTotalCount());
            }
        }).analyzeAll(new File(args[0]));
    }
}

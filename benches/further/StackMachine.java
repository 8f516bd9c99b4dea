// A bytecode interpreter: a switch in a loop, with a stack in an array. It runs Collatz sequences.
// timeout: 300
public class StackMachine {
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, AND = 5, HALVE = 6, JUMP = 7, IF_ZERO = 8, HALT = 9;

    static final int[] COLLATZ = {
        LOAD, 0, PUSH, -1, ADD, IF_ZERO, 40,
        LOAD, 1, PUSH, 1, ADD, STORE, 1,
        LOAD, 0, PUSH, 1, AND, IF_ZERO, 33,
        LOAD, 0, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 0, JUMP, 0,
        LOAD, 0, HALVE, STORE, 0, JUMP, 0,
        HALT,
    };

    static void execute(int[] code, long[] locals, long[] stack) {
        for (int pc = 0, top = 0; ; ) {
            switch (code[pc++]) {
                case PUSH -> stack[top++] = code[pc++];
                case LOAD -> stack[top++] = locals[code[pc++]];
                case STORE -> locals[code[pc++]] = stack[--top];
                case ADD -> stack[--top - 1] += stack[top];
                case MULTIPLY -> stack[--top - 1] *= stack[top];
                case AND -> stack[--top - 1] &= stack[top];
                case HALVE -> stack[top - 1] >>= 1;
                case JUMP -> pc = code[pc];
                case IF_ZERO -> pc = stack[--top] == 0 ? code[pc] : pc + 1;
                default -> { return; }
            }
        }
    }

    static long run(int iteration) {
        long[] locals = new long[2], stack = new long[8];
        for (int start = 1; start < 12_000; start++) {
            locals[0] = start + iteration;
            execute(COLLATZ, locals, stack);
        }
        return locals[1];
    }

    public static void main(String[] args) throws Exception {
        int iterations = args.length > 0 ? Integer.parseInt(args[0]) : 20;
        long checksum = 0;
        long best = Long.MAX_VALUE;
        for (int i = 0; i < iterations; i++) {
            long start = System.nanoTime();
            checksum = checksum * 31 + run(i);
            long elapsed = System.nanoTime() - start;
            if (i >= iterations / 2) best = Math.min(best, elapsed);
        }
        System.out.println("checksum: " + checksum);
        System.err.println("steady-ms: " + best / 1000 / 1000.0);
    }
}

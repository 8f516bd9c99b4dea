package demo;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class GreeterTest {
    @Test(timeout = 60_000)
    public void namesTheProject() throws Exception {
        assertEquals("Hello from demo 1.0", Greeter.greeting());
    }
}

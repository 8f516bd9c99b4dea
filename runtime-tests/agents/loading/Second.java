public class Second {
    public static void premain(String options) throws Exception {
        System.out.println("second [" + options + "] " + Class.forName("OnBoot").getClassLoader() + " " + System.getProperty("java.class.path"));
    }
}

class OnBoot {}

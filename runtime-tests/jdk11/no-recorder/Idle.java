public class Idle extends jdk.jfr.Event {
    public static void main(String[] args) {
        Idle event = new Idle();
        event.commit();
        System.out.println(event.isEnabled());
    }
}

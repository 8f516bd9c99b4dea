/** Counts words. */
module demo {
    requires java.logging;
    exports demo;
}

package dev.serai.kafka;

/** One of those among whom a {@link Dispatcher} shares out messages. */
interface Taker {

    boolean hasRoom();

    /** Whether it takes this one. After true for a suspect, {@link #take} must follow. */
    boolean accepts(Tenure from, LogRecord record, boolean suspect);

    void take(Tenure from, Held held, LogRecord record, long now);
}

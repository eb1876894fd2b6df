package dev.serai.app.cli;

/** Ends a command with status 1. Its message is a sentence for the user, who sees no stack trace. */
public final class CommandFailure extends RuntimeException {

    private static final long serialVersionUID = 1L;

    /** Creates a failure that has no other cause. */
    public CommandFailure(String sentence) {
        super(sentence);
    }

    /** Creates a failure that explains its cause. */
    public CommandFailure(String sentence, Throwable cause) {
        super(sentence, cause);
    }
}

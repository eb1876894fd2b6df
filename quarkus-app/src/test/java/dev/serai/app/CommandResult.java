package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.PrintWriter;
import java.io.StringWriter;

/** The exit status and the output of a command that ran in this JVM, which is much quicker than a process. */
record CommandResult(int status, String out, String err) {

    static CommandResult run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Serai.execute(new PrintWriter(out), new PrintWriter(err), arguments);
        return new CommandResult(status, out.toString(), err.toString());
    }

    /** Runs a client command against the server on this port of the loopback address. */
    static CommandResult runAgainst(int port, String... arguments) {
        return run(ObjectArrays.concat(arguments, "--server=127.0.0.1:" + port));
    }

    /** Fails unless the command succeeded, and returns its stdout. */
    @CanIgnoreReturnValue
    String assertSuccess() {
        assertThat(status).as(err).isZero();
        return out;
    }
}

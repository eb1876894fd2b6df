package dev.serai.broker.internal.yaml;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import java.util.Optional;
import org.snakeyaml.engine.v2.exceptions.Mark;

/** A position in a file, counted from 1. It prints as compilers do, which terminals and editors turn into a link. */
record FilePosition(FileLocation file, int line, int column) {

    static FilePosition of(FileLocation file, Optional<Mark> mark) {
        return mark.map(at -> new FilePosition(file, at.getLine() + 1, at.getColumn() + 1))
                .orElseGet(() -> new FilePosition(file, 1, 1));
    }

    BrokerException error(String message) {
        return new BrokerException(Code.INVALID_ARGUMENT, this + ": " + Secrets.mask(message));
    }

    @Override
    public String toString() {
        return file + ":" + line + ":" + column;
    }
}

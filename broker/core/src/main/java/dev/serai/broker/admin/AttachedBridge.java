package dev.serai.broker.admin;

import java.util.List;

/** A bridge, as far as an {@link Admin} knows one. */
public interface AttachedBridge {

    /** Its state now. It must not block. */
    BridgeReport report();

    /** See {@link Admin#quarantine}. It may block. */
    List<QuarantinedRecord> quarantine(String after, int max);
}

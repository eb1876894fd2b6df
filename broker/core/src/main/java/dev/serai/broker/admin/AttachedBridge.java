package dev.serai.broker.admin;

import java.util.List;

/** What an {@link Admin} asks of a bridge that runs in its process. */
public interface AttachedBridge {

    /** Its state now. It must not block. */
    BridgeReport report();

    /** See {@link Admin#quarantine}. It may block. */
    List<QuarantinedRecord> quarantine(String after, int max);
}

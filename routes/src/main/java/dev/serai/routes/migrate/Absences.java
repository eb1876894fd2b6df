package dev.serai.routes.migrate;

import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.table.SortedTable;
import dev.serai.routes.bridge.Quarantine;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reports what did not arrive, as quarantined or as missing. The quarantine is read only if there is any such. */
final class Absences {

    private static final int PAGE_SIZE = 100;

    private final Leg leg;
    private final Site site;
    private final SortedTable scratch;
    private final Findings findings;

    /** What to add of a missing record. Null until the quarantine has been read. */
    private @Nullable String caveat;

    Absences(Leg leg, Site site, SortedTable scratch, Findings findings) {
        this.leg = leg;
        this.site = site;
        this.scratch = scratch;
        this.findings = findings;
    }

    void report(ByteString key, String position, String ifMissing) {
        if (caveat == null) {
            caveat = load(leg, site, scratch);
        }
        Optional<ByteString> reason = scratch.get(key);
        findings.add(
                reason.isPresent() ? Finding.Kind.QUARANTINED : Finding.Kind.MISSING,
                position,
                reason.map(ByteString::toStringUtf8).orElse(ifMissing + caveat));
    }

    /** Puts the reason for each entry of a bridge's quarantine into a table. Returns a sentence to add if it cannot, or else "". */
    static String load(Leg leg, Site site, SortedTable table) {
        Quarantine quarantine = new Quarantine(site.broker(), leg.name());
        try {
            List<Quarantine.Entry> page = quarantine.list("", PAGE_SIZE);
            while (!page.isEmpty()) {
                for (Quarantine.Entry entry : page) {
                    leg.quarantineKey(entry.sourceId())
                            .ifPresent(key -> table.put(key, ByteString.copyFromUtf8(entry.reason())));
                }
                page = quarantine.list(page.get(page.size() - 1).id(), PAGE_SIZE);
            }
        } catch (BrokerException e) {
            // On a remote broker, a copy that is still running holds the local state.
            return " The quarantine could not be read: " + e.getMessage();
        }
        table.flush(false);
        return "";
    }
}

package dev.serai.broker.internal.rules;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BridgeReport;

/** The checks and errors that every backend's {@link Admin} shares. */
public final class AdminRules {

    private AdminRules() {}

    /** Checks the size of a page. */
    public static void checkPage(int max) {
        if (max < 1 || max > Admin.MAX_PEEK) {
            throw InvalidArguments.invalid("max must be from 1 to " + Admin.MAX_PEEK + ", not " + max + ".");
        }
    }

    /** Whether a project's overview shows a bridge. */
    public static boolean isIn(String project, BridgeReport bridge) {
        String end = bridge.topic() != null ? bridge.topic() : bridge.subscription();
        return project.equals(Broker.ALL_PROJECTS) || end == null || end.startsWith("projects/" + project + "/");
    }

    /** For a message id that is not in a subscription's backlog. */
    public static BrokerException noSuchMessage(String subscription) {
        return new BrokerException(Code.NOT_FOUND, Names.id(subscription) + " has no unacked message with that id.");
    }
}

package dev.serai.broker.internal.rules;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.internal.filter.Filter;

/** The checks and errors that every backend's {@link Admin} shares. */
public final class AdminRules {

    private AdminRules() {}

    /** Checks the size of a page. */
    public static void checkPage(int max) {
        if (max < 1 || max > Admin.MAX_PEEK) {
            throw InvalidArguments.invalid("max must be from 1 to " + Admin.MAX_PEEK + ", not " + max + ".");
        }
    }

    /** Checks a cancellation. One that selects nothing is refused, so that a forgotten field cannot cancel all. */
    public static void check(Cancellation request) {
        Names.checkTopic(request.topic());
        boolean selects = !Filter.parse(request.filter()).passesEverything() || request.dueAfter() != null;
        if (selects == request.damaged()) {
            throw InvalidArguments.invalid("A cancellation needs filter, dueAfter or both, or else damaged alone.");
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

package dev.serai.server.api;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.List;

/** Refuses Google's IAM calls, and says why. */
public final class IamService {

    /** Its name in gRPC. */
    public static final String NAME = "google.iam.v1.IAMPolicy";

    /** The names of its methods. */
    public static final List<String> METHODS = List.of("GetIamPolicy", "SetIamPolicy", "TestIamPermissions");

    private IamService() {}

    /** What each of its methods answers. */
    public static BrokerException refusal() {
        return new BrokerException(
                Code.UNIMPLEMENTED, "Serai has no IAM: whoever may call the server may do everything.");
    }
}

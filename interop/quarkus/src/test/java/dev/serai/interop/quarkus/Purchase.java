package dev.serai.interop.quarkus;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Purchase {
    @Id
    String id;

    String receipt;
}

package dev.serai.broker.internal.memory;

import static dev.serai.broker.internal.memory.MemoryUse.DELIVERY;
import static dev.serai.broker.internal.memory.MemoryUse.PUBLISHING;
import static dev.serai.broker.internal.memory.MemoryUse.REQUESTS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {

    private static final long CAPACITY = 1_200;

    private final Queue<Runnable> granter = new ArrayDeque<>();
    private final MemoryBudget budget = new MemoryBudget(CAPACITY, granter::add);

    @Test
    void anAccountAloneGrowsToHalf() {
        assertThat(fill(reservation(DELIVERY))).isEqualTo(CAPACITY / 2);
    }

    @Test
    void accountsThatHoldLittleDoNotLimitOneThatNeedsMuch() {
        IntStream.range(0, 30).forEach(idle -> reservation(DELIVERY).tryGrow(1));

        assertThat(fill(reservation(DELIVERY))).isEqualTo(CAPACITY / 2 - 30);
    }

    @Test
    void aRequestForNothingNeverWaits() {
        reservation(DELIVERY).set(2 * CAPACITY);
        budget.setCapacity(1);

        assertThat(reservation(PUBLISHING).grow(0)).isDone();
    }

    @Test
    void anAccountStopsAtItsOwnLimitUnlessOneRequestIsLarger() {
        assertThat(fill(budget.newAccount(PUBLISHING, 100).newReservation())).isEqualTo(100);
        assertThat(budget.newAccount(PUBLISHING, 100).newReservation().tryGrow(200))
                .isTrue();
    }

    @Test
    void accountsThatNeverReleaseLeaveRoomForTheNext() {
        IntStream.range(0, 20).forEach(stuck -> fill(reservation(DELIVERY)));

        assertThat(reservation(DELIVERY).tryGrow(20)).isTrue();
    }

    @Test
    void manyAccountsOfOneUseDoNotCrowdOutAnother() {
        List<Reservation> requests =
                Stream.generate(() -> reservation(REQUESTS)).limit(50).toList();
        Reservation consumer = reservation(DELIVERY);
        for (int turn = 0; turn < CAPACITY; turn++) {
            requests.forEach(request -> request.tryGrow(1));
            consumer.tryGrow(1);
        }

        assertThat(budget.usage(DELIVERY).bytes()).isGreaterThan(CAPACITY / 6);
    }

    @Test
    void largeRequestsLeaveRoomForSmallOnes() {
        List<CompletableFuture<Void>> large =
                Stream.generate(() -> reservation(REQUESTS).grow(300)).limit(6).toList();

        // Three fit, and one overdraws.
        assertThat(large).filteredOn(CompletableFuture::isDone).hasSize(4);
        assertThat(reservation(REQUESTS).grow(100)).isDone();
        assertThat(budget.usage(REQUESTS)).isEqualTo(new MemoryBudget.Usage(1_300, 2, 2));
    }

    @Test
    void requestsLargerThanTheBudgetGoOneAtATimeInOrderAndHoldUpNoOtherUse() {
        List<Reservation> requests =
                Stream.generate(() -> reservation(REQUESTS)).limit(3).toList();
        List<CompletableFuture<Void>> granted =
                requests.stream().map(request -> request.grow(2 * CAPACITY)).toList();
        assertThat(reservation(DELIVERY).grow(2 * CAPACITY)).isDone();

        requests.get(0).close();
        CompletableFuture<Void> latecomer = reservation(REQUESTS).grow(2 * CAPACITY);
        grant();

        assertThat(granted).extracting(CompletableFuture::isDone).containsExactly(true, true, false);
        assertThat(latecomer).isNotDone();
    }

    @Test
    void eachDepthHasOneOverdraftAndItsOwnTurns() {
        List<Reservation> reservations = IntStream.of(0, 0, 1, 1, 2)
                .mapToObj(depth -> budget.newAccountAtDepth(DELIVERY, depth).newReservation())
                .toList();
        List<CompletableFuture<Void>> granted =
                reservations.stream().map(each -> each.grow(CAPACITY)).toList();
        assertThat(granted).extracting(CompletableFuture::isDone).containsExactly(true, false, true, false, true);
        assertThat(reservations)
                .extracting(Reservation::holdsUpOthers)
                .containsExactly(true, false, true, false, false);

        reservations.get(2).close();
        grant();
        assertThat(granted.get(3)).as("while a greater depth has its overdraft").isNotDone();

        reservations.get(4).close();
        grant();
        assertThat(granted).extracting(CompletableFuture::isDone).containsExactly(true, false, true, true, true);
    }

    @Test
    void anAccountOutsideTheDepthsNeitherWaitsForThemNorHoldsThemUp() {
        assertThat(budget.newAccountAtDepth(DELIVERY, 1).newReservation().grow(CAPACITY))
                .isDone();
        assertThat(budget.newAccountOutsideDepths(DELIVERY).newReservation().grow(CAPACITY))
                .isDone();
        assertThat(budget.newAccountAtDepth(DELIVERY, 2).newReservation().grow(CAPACITY))
                .isDone();
        assertThat(reservation(DELIVERY).grow(CAPACITY)).isDone();
    }

    @Test
    void manyFirstReadsLeaveHalfForDeliveryAndRoomForASmallRead() {
        budget.setCapacity(64 << 20);

        IntStream.range(0, 500)
                .forEach(subscription -> reservation(MemoryUse.READS).tryGrow(1 << 20));

        assertThat(budget.usage(MemoryUse.READS).bytes()).isEqualTo(32 << 20);
        assertThat(reservation(MemoryUse.READS).tryGrow(1_000)).isTrue();
    }

    @Test
    void tryGrowNeverOverdraws() {
        assertThat(reservation(DELIVERY).tryGrow(CAPACITY)).isFalse();
    }

    @Test
    void theRequestsOfOneAccountAreGrantedInOrder() {
        MemoryAccount account = budget.newAccount(PUBLISHING);
        Reservation first = account.newReservation();
        assertThat(first.tryGrow(500)).isTrue();
        CompletableFuture<Void> large = account.newReservation().grow(400);
        CompletableFuture<Void> small = account.newReservation().grow(1);
        grant();
        assertThat(List.of(large, small)).noneMatch(CompletableFuture::isDone);

        first.close();
        grant();

        assertThat(List.of(large, small)).allMatch(CompletableFuture::isDone);
    }

    @Test
    void aCloseEndsTheWaitAndForbidsGrowth() {
        var unused = reservation(DELIVERY).grow(CAPACITY);
        Reservation waiting = reservation(DELIVERY);
        CompletableFuture<Void> granted = waiting.grow(CAPACITY);

        waiting.close();

        assertThat(granted).isCancelled();
        assertThat(waiting.tryGrow(1)).isFalse();
        assertThat(budget.usage(DELIVERY)).isEqualTo(new MemoryBudget.Usage(CAPACITY, 0, 1));
    }

    @Test
    void anEarlyAccountIsToldOfItsExcess() {
        MemoryAccount early = budget.newAccount(DELIVERY);
        fill(early.newReservation());
        assertThat(early.excess()).isZero();

        IntStream.range(0, 3).forEach(later -> fill(reservation(DELIVERY)));

        assertThat(early.excess()).isEqualTo(CAPACITY / 2 - CAPACITY / 4);
    }

    @Test
    void whatWasReadAheadLessensTheSharesOfOthers() {
        Reservation readAhead = reservation(MemoryUse.BRIDGES);
        readAhead.set(900);
        assertThat(fill(reservation(DELIVERY))).isEqualTo(100);

        readAhead.set(1);

        assertThat(budget.usage(MemoryUse.BRIDGES).bytes()).isEqualTo(1);
    }

    @Test
    void readingAheadPastTheBudgetLeavesRoomForSmallRequestsAndTakesNoTurn() {
        Reservation readAhead = reservation(DELIVERY);
        readAhead.set(2 * CAPACITY);

        assertThat(reservation(MemoryUse.LEASES).tryGrow(10)).isTrue();
        assertThat(reservation(DELIVERY).grow(CAPACITY)).isDone();
        readAhead.close();
        assertThat(reservation(DELIVERY).grow(CAPACITY)).isNotDone();
    }

    @Test
    void randomRequestsStayWithinTheBoundAndAreAllGranted() {
        record Request(Reservation reservation, CompletableFuture<Void> granted) {}
        long largest = 1_500;
        Random random = new Random(15);
        List<MemoryUse> uses = List.of(REQUESTS, DELIVERY, PUBLISHING);
        List<MemoryAccount> accounts = IntStream.range(0, 12)
                .mapToObj(n -> budget.newAccount(uses.get(n % 3)))
                .toList();
        List<Request> open = new ArrayList<>();
        for (int step = 0; step < 20_000 || !open.isEmpty(); step++) {
            if (step < 20_000 && (open.isEmpty() || (open.size() < 60 && random.nextBoolean()))) {
                Reservation reservation =
                        accounts.get(random.nextInt(accounts.size())).newReservation();
                open.add(new Request(
                        reservation, reservation.grow(1 + random.nextLong(random.nextInt(10) == 0 ? largest : 40))));
            } else {
                grant();
                List<Request> held = open.stream()
                        .filter(request -> request.granted().isDone())
                        .toList();
                assertThat(held).as("some request can go on").isNotEmpty();
                Request done = held.get(random.nextInt(held.size()));
                done.reservation().close();
                open.remove(done);
            }
            assertThat(uses.stream().mapToLong(use -> budget.usage(use).bytes()).sum())
                    .isLessThanOrEqualTo(CAPACITY + uses.size() * largest);
        }

        assertThat(fill(reservation(DELIVERY))).isEqualTo(CAPACITY / 2);
    }

    private Reservation reservation(MemoryUse use) {
        return budget.newAccount(use).newReservation();
    }

    private static long fill(Reservation reservation) {
        long held = 0;
        while (reservation.tryGrow(1)) {
            held++;
        }
        return held;
    }

    private void grant() {
        while (!granter.isEmpty()) {
            granter.remove().run();
        }
    }
}

-- Whoever proposed, reported or asked hears how it ended, in the thread where it began.
-- A `place` is {platform, channel, thread, direct}; without one they hear it in a DM.

alter table held_texts drop constraint held_texts_kind_check,
    add check (kind in ('question', 'memory', 'files', 'undo', 'batch', 'search'));

create table awaited_decisions (
    memory_id text references memories,
    person_id bigint references people,
    place jsonb,
    primary key (memory_id, person_id)
);
alter table awaited_decisions enable row level security;
create policy nobody on awaited_decisions using (false);

create function await_decision(wanted text, place jsonb) returns void
language sql security definer set search_path from current
begin atomic
    insert into awaited_decisions values ((lock_memory(wanted)).id, current_person(), place)
    on conflict (memory_id, person_id) do update set place = excluded.place;
end;

create function tell_outcome(person bigint, scope bigint, facts jsonb, more jsonb default '{}')
returns void
language sql
begin atomic
    select add_errand(more || jsonb_build_object(
        'kind', 'outcome', 'personal', true, 'to_id', coalesce(merged_into, id), 'scope_id', scope,
        'facts', facts))
    from people where id = person and coalesce(merged_into, id) is distinct from current_person();
end;

create function tell_of_ending(version bigint, how text, because text) returns void
language sql
begin atomic
    with told as (
        delete from awaited_decisions as a using versions as v
        where v.id = version and v.memory_id = a.memory_id
        returning a.person_id, a.place, v.memory_id, v.scope_id, v.text)
    select tell_outcome(
        person_id, scope_id,
        jsonb_build_object('how', how, 'text', text, 'reason', because, 'place', place),
        jsonb_build_object('memory_ids', array[memory_id]))
    from told;
end;

create function decision_made() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    perform tell_of_ending(new.version_id, new.outcome, new.reason);
    return null;
end $$;
create trigger made after insert on decisions for each row execute function decision_made();

create function tell_of_lapses() returns void
language sql security definer set search_path from current
begin atomic
    select tell_of_ending(version_id, 'expired', null) from proposals
    where id = any(array(select memory_id from awaited_decisions))
      and status = 'pending' and expired and not erased;
end;

create function withdraw_proposal(wanted text) returns void
language plpgsql security definer set search_path from current as $$
declare
    memory memories := lock_memory(wanted);
    latest proposals := (select p from proposals as p where id = wanted order by number desc limit 1);
begin
    if latest.status <> 'pending' or latest.number > 1
       or memory.person_id is distinct from current_person() then
        perform refuse(409, 'That has been decided or changed since, so it cannot be taken back.');
    end if;
    insert into decisions (version_id, scope_id, sha256, outcome, person_id, decided_by, via, reason)
    values (latest.version_id, latest.scope_id, latest.sha256, 'rejected', current_person(),
            current_name(), 'withdrawal', 'Taken back by its proposer');
    perform withdraw(latest.version_id, null);
    perform audit('proposal.withdrawn', jsonb_build_object('id', wanted));
end $$;

create or replace function add_memory(in_scope bigint, given jsonb) returns bigint
language plpgsql set search_path from current as $$
declare
    words text := md5(plain_words(given ->> 'text'));
    same bigint;
    memory memories;
begin
    perform pg_advisory_xact_lock(hashtext('propose'), hashtext(words));
    select max(version_id) into same from proposals
    where scope_id = in_scope and md5(plain_words(text)) = words and not erased
      and (status = 'rejected' or status = 'pending' and not expired)
      and not exists (select from decisions as d
                      where d.version_id = proposals.version_id and via = 'withdrawal');
    if same is not null then
        return same;
    end if;
    insert into memories (scope_id, agent_id, person_id)
    values (in_scope, current_agent(), current_person()) returning * into memory;
    return add_version(memory, given);
end $$;

-- `asked` is the held question whose answer gave the quote, and `place` is where that was shown.
drop function report_wrong;
create function report_wrong(wanted text, wanted_record bigint, note text, asked text, number integer)
returns void
language plpgsql security definer set search_path from current as $$
declare
    memory memories;
    held records;
    answer jsonb := (select fields from held_texts where id = asked and kind = 'question');
begin
    if wanted is not null then
        memory := lock_memory(wanted);
    else
        select * into held from records
        where id = wanted_record and scope_id in (select scope_id from current_roles());
        if not found then
            perform refuse(404, 'That document is gone, or you may not read it.');
        end if;
    end if;
    perform add_errand(jsonb_build_object(
        'kind', 'wrong',
        'key', md5(concat_ws(' ', wanted, wanted_record, current_person(), note, asked, number)),
        'scope_id', coalesce(memory.scope_id, held.scope_id), 'record_id', held.id,
        'memory_ids', array_remove(array[wanted], null),
        'to_id', coalesce(owner_of(memory), keeper_of(held)),
        'facts', jsonb_build_object(
            'text', note, 'source', held.source, 'url', held.url, 'is_message', held.kind <> 'document',
            'question', answer -> 'text', 'place', answer -> 'place',
            'passages', coalesce(answer -> 'passages' -> (number - 1), '[]'))));
end $$;

drop function send_reply, close_errand;
-- `memory` is the proposal that it led to.
create function close_errand(wanted text, how text, memory text default null) returns void
language plpgsql security definer set search_path from current as $$
declare
    e errands;
    mended proposals := (select p from proposals as p where id = memory order by number desc limit 1);
begin
    perform my_errand(wanted);
    update errands set outcome = how, closed_by = current_person() where id = wanted returning * into e;
    perform withdraw(null, wanted);
    if e.kind <> 'wrong' or mended.scope_id <> e.scope_id then
        return;
    end if;
    perform tell_outcome(
        e.from_id, e.scope_id,
        jsonb_build_object('how', how, 'question', e.facts -> 'question', 'place', e.facts -> 'place',
                           'text', case mended.status when 'approved' then mended.text end),
        jsonb_build_object('memory_ids', array_remove(array[memory], null)));
    insert into awaited_decisions select memory, e.from_id, e.facts -> 'place'
    where mended.status = 'pending' and e.from_id is not null on conflict do nothing;
end $$;

create function owe_reply(person bigint, scope bigint, asked jsonb, words text, memory text)
returns void
language sql
begin atomic
    select add_errand(jsonb_build_object(
        'kind', 'reply', 'personal', true, 'to_id', person, 'scope_id', scope,
        'memory_ids', array_remove(array[memory], null),
        'facts', jsonb_build_object('question', asked -> 'text', 'text', words, 'place', asked -> 'place')));
end;

create function send_reply(wanted text, words text, memory text) returns void
language sql security definer set search_path from current
begin atomic
    select close_errand(wanted, case when words is null then 'Dismissed' else 'Answered' end);
    delete from held_texts
    where id = (select facts ->> 'held' from errands where id = wanted) and words is not null;
    select owe_reply(from_id, scope_id, facts, words, memory) from errands where id = wanted;
end;

-- False if it is not owed to a place, or could not be said there.
create function offer_in_place(e errands) returns boolean
language plpgsql set search_path from current as $$
declare
    place jsonb := e.facts -> 'place';
begin
    if e.kind not in ('reply', 'outcome') or place ->> 'channel' is null then
        return false;
    elsif exists (select from deliveries where errand_id = e.id) then
        return exists (select from deliveries where errand_id = e.id and status in ('pending', 'sent'));
    elsif (place -> 'direct')::boolean then
        insert into deliveries (errand_id, person_id, route, address, channel, thread, due_at)
        select e.id, e.to_id, route, address, place ->> 'channel', place ->> 'thread', clock()
        from routes where person_id = e.to_id and route = place ->> 'platform'
        order by preference limit 1;
    else
        insert into deliveries (errand_id, route, address, thread, due_at)
        values (e.id, place ->> 'platform', place ->> 'channel', place ->> 'thread', clock());
    end if;
    return found;
end $$;

create function fit_for_thread(delivery text, audience jsonb) returns boolean
language sql stable security definer set search_path from current
return exists (
    select from deliveries as d join errands as e on e.id = errand_id
    where d.id = delivery and e.scope_id in (select scopes_shared_by(audience, array[e.scope_id])));

-- A question or a report of a wrong answer is chased after a day, and passed on after three.
create or replace function route_errand(wanted text) returns void
language plpgsql set search_path from current as $$
declare
    e errands;
    reached boolean;
    age interval;
    in_round integer;
    passed_on boolean;
begin
    select * into e from errands where id = wanted and outcome is null;
    if not found then
        return;
    end if;
    age := case when e.kind in ('question', 'wrong') then clock() - e.created_at else '0' end;
    passed_on := age >= '3 days';
    in_round := (age >= '1 day')::integer + passed_on::integer;
    if e.to_id is not null and (e.scope_id is null or holds(e.to_id, e.scope_id, 'reader'))
       and (e.personal or not (select is_away(people) from people where id = e.to_id)) then
        reached := offer_in_place(e);
        if not reached then
            reached := offer_card(null, e.id, e.to_id, in_round);
        end if;
    end if;
    if (reached is not true or passed_on) and not e.personal then
        select bool_or(offer_card(null, e.id, person_id, in_round)) into reached
        from approvers_of(e.scope_id) where not as_admin;
    end if;
    if (reached is not true or passed_on) and not e.personal then
        perform offer_card(null, e.id, person_id, in_round) from admins
        where e.scope_id is null or holds(person_id, e.scope_id, 'reader');
    end if;
    perform tell_outcome(
        e.from_id, e.scope_id,
        jsonb_build_object('how', how, 'place', e.facts -> 'place',
                           'question', e.facts -> case e.kind when 'wrong' then 'question' else 'text' end),
        jsonb_build_object('key', how || ' ' || e.id))
    from (select case when age >= '7 days' then 'unanswered' else 'passed on' end) as stage (how)
    where passed_on;
end $$;

create or replace function waiting_subjects() returns table (version bigint, errand text)
language sql stable security definer set search_path from current
begin atomic
    (select version_id, null from proposals
     where status = 'pending' and not expired and version_id = any(array(
         select id from versions except select version_id from decisions))
     order by random() limit 50)
    union all
    (select null, id from errands as e
     where outcome is null
       and created_at > clock() - case when kind in ('question', 'wrong') then interval '60 days'
                                       else interval '7 days' end
       and not (personal and exists (select from deliveries where errand_id = e.id and status = 'sent'))
     order by random() limit 50);
end;

create function my_open_errands() returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    select errand_json(e) from errands as e
    where outcome is null and kind in ('wrong', 'question', 'still_true', 'retire', 'evidence', 'draft')
      and id in (select errand_id from deliveries as d
                 where person_id = current_person() and errand_id is not null and may_receive(d))
    order by created_at limit 100;
end;

create or replace function wipe_copies(words text[]) returns setof text
language plpgsql set search_path from current as $$
declare
    erased text[] := array(select distinct plain_words(w) from unnest(words) as w
                           where plain_words(w) not in ('', '(erased)'));
    holding bigint[];
begin
    if erased = '{}' then
        return;
    end if;
    holding := array(select id from records where holds_words(text, erased));
    return query select wipe_record(id) from records where id = any(holding) and kind = 'conversation';
    return query select wipe_from_blockers(erased);
    perform wipe_from_notes(erased);
    return query select wipe_errands(array(
        select distinct id from errands, unnest('{text, question, subject, reason}'::text[]) as field
        where repeats(facts ->> field, erased)));
    delete from findings where repeats(text, erased) or repeats(quote, erased);
    delete from held_texts where repeats(fields ->> 'text', erased) or repeats(fields ->> 'excerpt', erased);
    update chat_events set event = event - 'forwards' || '{"text": ""}'
    where exists (select from jsonb_path_query(event, 'strict $.**.text') as said
                  where repeats(said #>> '{}', erased));
    return query
    select case when holds(current_person(), scope_id, 'reader')
                then format('%s in %s, which says it too', place, name)
                else 'Something in a scope that you may not read, which says it too' end
    from (select format('Record %s, %s,', id, source), scope_id from records where id = any(holding)
          union select 'Memory ' || memory_id, scope_id from versions
          where repeats(text, erased) and plain_words(text) <> all(erased)
    ) as kept (place, scope_id) join scopes on scopes.id = scope_id;
end $$;

grant execute on function await_decision, withdraw_proposal, report_wrong, close_errand, send_reply,
                          my_open_errands to scrubjay_gateway;
grant execute on function tell_of_lapses, fit_for_thread to scrubjay_worker;
